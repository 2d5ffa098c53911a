#include "verify/tensor/formula/layers/layers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "verify/system/errors.hpp"
#include "verify/tensor/formula/layers/products.hpp"

namespace halfcheck::verify::formula {
namespace {

Term shifted(Term x) { return named("x - max(x)", x - apply(Step::shift, {apply(Step::greatest, {x})})); }
Term exponentials(Term x) { return named("the exponentials", apply(Step::exp, {x})); }
Term total(Term x) { return named("the sum of the exponentials", apply(Step::sum, {x})); }

Term attention_with(const std::vector<Term>& x, double scale, const std::vector<std::string>& traits) {
  const auto has = [&](std::string_view trait) { return std::ranges::count(traits, trait) != 0; };
  return attention_of({.query = x.at(0),
                       .key = x.at(1),
                       .value = x.at(2),
                       .mask = x.size() > 3 ? std::optional(x[3]) : std::nullopt,
                       .mask_adds = has("mask_adds"),
                       .is_causal = has("causal"),
                       .scale = scale,
                       .type = has("float16") ? F16::type : (has("bfloat16") ? BF16::type : F32::type)});
}

}  // namespace

Term named(std::string_view name, Term term) {
  const std::string& place = term.formula->label;
  term.formula->nodes[term.id].label = place.empty() ? std::string(name) : fmt::format("{} in {}", name, place);
  return term;
}

Term softmax_of(Term x) {
  const Term terms = exponentials(shifted(x));
  return named("the softmax", terms / total(terms));
}

Term log_softmax_of(Term x) {
  const Term near_zero = shifted(x);
  const Term logarithm = named("the logarithm of the sum", apply(Step::log, {total(exponentials(near_zero))}));
  return named("the log-softmax", near_zero - logarithm);
}

Term log_sum_exp_of(Term x) {
  const Term top = apply(Step::shift, {apply(Step::greatest, {x})});
  const Term logarithm =
      named("the logarithm of the sum", apply(Step::log, {total(exponentials(named("x - max(x)", x - top)))}));
  return named("the log-sum-exp", top + logarithm);
}

Term rms_norm_of(Term x, double epsilon) {
  const Term mean = named("the mean square", apply(Step::mean, {named("the squares", x * x)}));
  const Term inverse = apply(Step::rsqrt, {named("the sum with epsilon", mean + constant(x, epsilon))});
  return named("the normalised input", x * named("the reciprocal root", inverse));
}

Term layer_norm_of(Term x, double epsilon) {
  return rms_norm_of(named("x - mean(x)", x - named("the mean", apply(Step::mean, {x}))), epsilon);
}

Term group_norm_of(Term x, int groups, double epsilon) {
  const Extents shape = x.shape();
  const auto count = static_cast<std::size_t>(groups);
  if (groups < 1 || shape.at(1) % count != 0)
    throw UsageError(fmt::format("{} channels do not make {} groups", shape[1], groups));
  return reshape(layer_norm_of(reshape(x, {shape[0], count, x.node().size() / shape[0] / count}), epsilon), shape);
}

Term folded(Term weight) { return weight + apply(Step::detach, {weight * 0.0}); }

Term silu_of(Term x) { return named("the SiLU", x * named("the sigmoid", apply(Step::sigmoid, {x}))); }

Term take_in_rows(Term x, Term target) {
  Extents rows = x.shape();
  const std::size_t classes = rows.empty() ? 1 : rows.back();
  if (!rows.empty()) rows.pop_back();
  if (target.shape() != rows)
    throw UsageError(
        fmt::format("the targets have the shape {}, and must have {}", shape_text(target.shape()), shape_text(rows)));
  return take(x, counting(*x.formula, rows, classes) + index_into(target, classes));
}

Term cross_entropy_of(Term x, Term target) {
  const Term chosen = take_in_rows(x, target);
  // Most kernels add the maximum to the logarithm first, which rounds more than to take it off the chosen score would.
  return reshape(log_sum_exp_of(x), chosen.shape()) - chosen;
}

Term apply_named(std::string_view name, const std::vector<Term>& operands, double number,
                 const std::vector<std::string>& traits) {
  static const std::map<std::string_view, Step> steps{
      {"sum", Step::sum},           {"mean", Step::mean},         {"running_sum", Step::running_sum},
      {"greatest", Step::greatest}, {"multiply", Step::multiply}, {"divide", Step::divide},
      {"sqrt", Step::sqrt},         {"rsqrt", Step::rsqrt},       {"exp", Step::exp},
      {"expm1", Step::expm1},       {"log", Step::log},           {"log1p", Step::log1p},
      {"tanh", Step::tanh},         {"sigmoid", Step::sigmoid},   {"erf", Step::erf},
      {"sin", Step::sin},           {"cos", Step::cos},           {"negate", Step::negate},
      {"abs", Step::abs},           {"floor", Step::floor},       {"rint", Step::rint},
      {"maximum", Step::maximum},   {"less", Step::less},         {"equal", Step::equal},
      {"select", Step::select},     {"detach", Step::detach}};
  const Term x = operands.at(0);
  if (name == "add" || name == "subtract")
    return with_shared_sums(name == "add" ? Step::add : Step::subtract, x, operands.at(1));
  if (name == "matmul") return matmul_of(x, operands.at(1));
  if (name == "attention") return attention_with(operands, number, traits);
  if (name == "take") return take(x, operands.at(1));
  if (name == "take_in_rows") return take_in_rows(x, operands.at(1));
  if (name == "index") return index_into(x, static_cast<std::size_t>(number));
  if (name == "concatenate") return concatenate(operands, static_cast<std::size_t>(number));
  if (name == "softmax") return softmax_of(x);
  if (name == "log_softmax") return log_softmax_of(x);
  if (name == "log_sum_exp") return log_sum_exp_of(x);
  if (name == "rms_norm") return rms_norm_of(x, number);
  if (name == "layer_norm") return layer_norm_of(x, number);
  if (name == "folded") return folded(x);
  if (name == "silu") return silu_of(x);
  if (name == "cross_entropy") return cross_entropy_of(x, operands.at(1));
  return apply(steps.at(name), operands);
}

}  // namespace halfcheck::verify::formula
