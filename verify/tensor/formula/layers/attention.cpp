#include <fmt/format.h>

#include <cmath>

#include "verify/system/errors.hpp"
#include "verify/tensor/formula/layers/layers.hpp"
#include "verify/tensor/formula/layers/products.hpp"
#include "verify/tensor/formula/rearrange.hpp"

namespace halfcheck::verify::formula {
namespace {

Term sum(Term x) { return apply(Step::sum, {x}); }
Term top_of(Term x) { return apply(Step::shift, {apply(Step::greatest, {x})}); }
Term stored(Term x, Type type) { return cast(x, type, Rounds::at_any_scale); }
Term where(Term condition, Term chosen, Term other) { return apply(Step::select, {condition, chosen, other}); }

/// The keys or the values, once for each head of the queries.
Term for_each_head(Term x, const Extents& query) {
  Extents shape = x.shape();
  if (shape.size() < 3 || query.size() < 3) return x;
  const std::size_t axis = shape.size() - 3;
  const std::size_t heads = query[query.size() - 3];
  if (heads == 1 || heads == shape[axis]) return x;
  if (heads % shape[axis] != 0)
    throw UsageError(fmt::format("{} heads of queries do not make {} groups", heads, shape[axis]));
  Extents apart = shape;
  apart.insert(apart.end() - 2, 1);
  const Term single = reshape(x, apart);
  apart[axis + 1] = heads / std::exchange(shape[axis], heads);
  return reshape(broadcast(single, apart), shape);
}

/// Some kernels add -inf to a score and others replace it, so they differ where it is not finite.
Term masked(Term scores, Term counts) { return where(counts, scores, weigh(scores, constant(scores, 0)) + -HUGE_VAL); }

/// Query i sees the keys below i + `reach`.
Term causal(Term scores, double reach) {
  const Extents shape = scores.shape();
  const Term queries = counting(*scores.formula, {shape[shape.size() - 2], 1});
  return masked(scores, apply(Step::less, {counting(*scores.formula, {shape.back()}), queries + reach}));
}

/// For each key, the greatest score up to the end of its block, as an online softmax has it.
Term running_top(Term scores, std::size_t block) {
  const std::size_t last = scores.shape().size() - 1;
  std::vector<Term> parts;
  for (std::size_t first = 0, keys = scores.shape().back(); first < keys; first += block) {
    const Term part = slice(scores, last, first, std::min(block, keys - first));
    const Term own = top_of(part);
    parts.push_back(
        broadcast(parts.empty() ? own : apply(Step::maximum, {own, slice(parts.back(), last, 0, 1)}), part.shape()));
  }
  return concatenate(parts, last);
}

/// The same node, in a later copy of its formula.
Term again(Term beside, Term term) { return {beside.formula, term.id}; }

void add_faults(const Attention& attention, Term unmasked, Term scores, Term weights) {
  const Extents shape = scores.shape();
  Fault padding{"counting the keys that pad the last block, with a score of zero", weights.id};
  Fault unguarded{"an online softmax that subtracts a maximum of -inf after a block of masked keys", weights.id};
  Fault outputs{"an online softmax that does not rescale its output when the maximum rises", weights.id};
  Fault totals{"an online softmax that does not rescale its sum when the maximum rises", weights.id};
  for (std::size_t block = 16; block <= 256; block *= 2) {
    padding.forms.emplace_back([=](Term right, Type /*narrow*/) {
      const Term all = padded(again(right, scores), (shape.back() + block - 1) / block * block);
      return slice(softmax_of(all), shape.size() - 1, 0, shape.back());
    });
    unguarded.forms.emplace_back([=](Term right, Type /*narrow*/) {
      const Term own = again(right, scores);
      return right + sum(apply(Step::exp, {own - running_top(own, block)})) * 0;
    });
    for (Fault* fault : {&outputs, &totals}) {
      fault->forms.emplace_back([=, is_of_output = fault == &outputs](Term right, Type /*narrow*/) {
        const Term own = again(right, scores);
        const Term scaled = apply(Step::exp, {own - top_of(own)});
        const Term guarded = apply(Step::maximum, {running_top(own, block), constant(own, -0x1p100)});
        const Term unscaled = apply(Step::exp, {own - guarded});
        return is_of_output ? unscaled / sum(scaled) : scaled / sum(unscaled);
      });
    }
  }
  std::vector<Fault>& faults = scores.formula->faults;
  if (attention.mask) faults.push_back(unguarded);
  faults.insert(faults.end(), {padding, outputs, totals});
  if (!attention.is_causal) return;
  const double offset = static_cast<double>(shape.back()) - static_cast<double>(shape[shape.size() - 2]);
  for (const auto& [reach, label] : {std::pair{2.0, "a causal mask that is off by one, and shows the next key"},
                                     {0.0, "a causal mask that is off by one, and hides a query's own key"},
                                     {1 + offset, "a causal mask that is aligned to the last key, not to the first"}}) {
    faults.push_back({label, scores.id, false, {[=, seen = reach](Term right, Type /*narrow*/) {
                        return causal(again(right, unmasked), seen);
                      }}});
  }
}

}  // namespace

Term attention_of(const Attention& attention) {
  const Extents shape = attention.query.shape();
  const Type type = attention.type;
  const Term key = for_each_head(attention.key, shape);
  const Term value = for_each_head(attention.value, shape);
  if (std::min({shape.size(), key.shape().size(), value.shape().size()}) < 2 || key.shape().back() != shape.back() ||
      key.shape().rbegin()[1] != value.shape().rbegin()[1])
    throw UsageError(fmt::format("queries {}, keys {} and values {} do not fit: each must be (..., length, depth)",
                                 shape_text(shape), shape_text(attention.key.shape()),
                                 shape_text(attention.value.shape())));
  const double scale = attention.scale.value_or(1 / std::sqrt(static_cast<double>(shape.back())));

  // The scale may go into the queries first, and round them.
  const Term products = named("the scores", contract(folded(attention.query), key));
  const Term scaled = named("the scores", products * scale);
  Term unmasked = scaled;
  if (const std::optional<Term> mask = attention.mask) {
    if (common_shape({mask->shape(), products.shape()}) != products.shape())
      throw UsageError(fmt::format("the mask {} is larger than the scores {}", shape_text(mask->shape()),
                                   shape_text(products.shape())));
    unmasked = attention.mask_adds ? unmasked + *mask : masked(unmasked, *mask);
  }
  const Term scores = attention.is_causal ? causal(unmasked, 1) : unmasked;
  const Term terms = apply(Step::exp, {named("the scores less their maximum", scores - top_of(scores))});
  const Term total = named("the sum of the exponentials", sum(stored(terms, type)));
  // All the weights of a row share the error of its sum, so that scales the output, whatever cancels in it.
  const Term plain_total = apply(Step::shift, {total});
  const Term common_error = plain_total / total;
  const Term weights = terms / plain_total;
  // A kernel may skip a masked key, so a NaN of the row need not reach it.
  const Term is_masked = apply(Step::equal, {scores, constant(scores, -HUGE_VAL)});
  const Term counted =
      attention.mask || attention.is_causal ? where(is_masked, weigh(weights, constant(weights, 0)), weights) : weights;
  const Term output = contract(stored(counted, type), transposed(value)) * common_error;
  add_faults(attention, unmasked, scores, weights);
  const auto stored_twice = [=](Term right, Type narrow) {
    return cast(cast(right.operand(0), narrow, Rounds::surely) * scale, narrow, Rounds::surely);
  };
  output.formula->faults.push_back(
      {"rounding the scores, before the scale and after it, to", scaled.id, true, {stored_twice}});

  // As flash attention has it: from the output as it was stored, and with stored gradients of the weights and scores.
  output.formula->derivatives[output.id] = [=](Term y, Term g, const Pass& pass) {
    const Term each_head = y.operand(0).operand(1);
    const Term own_weights = stored(weigh(again(y, counted), again(y, common_error)), type);
    const Term of_weights = stored(contract(g, transposed(each_head)), type);
    const Term of_scores = weigh(of_weights - sum(weigh(g, cast(y, type))), own_weights);
    pass(each_head, contract(transposed(g), transposed(own_weights)));
    // It is stored once, before the scale or after it. Underflow costs more where it is smaller, and either may
    // overflow.
    const Term kept = stored(of_scores, type);
    pass(again(y, scores), std::abs(scale) > 1 ? kept : of_scores + weigh(kept, constant(y, 0)));
  };
  output.formula->derivatives[products.id] = [=](Term y, Term g, const Pass& pass) {
    const Term kept = stored(g, type);
    pass(y.operand(0), contract(kept, transposed(y.operand(1))));
    pass(y.operand(1), contract(transposed(kept), transposed(y.operand(0))));
  };
  return output;
}

}  // namespace halfcheck::verify::formula
