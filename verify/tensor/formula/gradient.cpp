// Reverse-mode differentiation. Each rule has the form that kernels use, since the form sets the bound.
#include "verify/tensor/formula/gradient.hpp"
#include "verify/system/errors.hpp"

#include <algorithm>
#include <numbers>
#include <optional>

#include "verify/tensor/formula/rearrange.hpp"

namespace halfcheck::verify::formula {
namespace {

bool is(Term term, Step step) { return term.node().step == step; }
Term above(Term a, Term b) { return apply(Step::above, {a, b}); }
Term less(Term a, Term b) { return apply(Step::less, {a, b}); }
Term sum(Term a) { return apply(Step::sum, {a}); }

/// The two are written alike, as far down as `depth`.
bool are_same(Term a, Term b, int depth = 8) {
  if (a.id == b.id) return true;
  const Node& one = a.node();
  const Node& other = b.node();
  if (depth == 0 || one.step != other.step || one.shape != other.shape || one.number != other.number ||
      one.strides != other.strides || one.values != other.values || one.type != other.type ||
      one.rounds != other.rounds || one.operands.size() != other.operands.size())
    return false;
  for (std::size_t k = 0; k < one.operands.size(); ++k) {
    if (!are_same(a.operand(k), b.operand(k), depth - 1)) return false;
  }
  return true;
}

/// A view that repeats one number along each row.
bool spreads_rows(Term term) {
  const Node& node = term.node();
  if (node.step != Step::view || node.shape.empty() || node.number != 0 || node.strides.back() != 0) return false;
  const TensorSpec rows({}, Extents(node.shape.begin(), node.shape.end() - 1));
  for (std::size_t k = 0; k < rows.shape.size(); ++k) {
    if (rows.shape[k] != 1 && node.strides[k] != static_cast<std::int64_t>(rows.strides[k])) return false;
  }
  return rows.size() == term.operand(0).node().size();
}

Term unspread(Term term) {
  while (is(term, Step::reshape) || spreads_rows(term)) term = term.operand(0);
  return term;
}

/// The z of sum(exp(z)), which stands beside each element of its row in `term`.
std::optional<Term> summed_exponent(Term term) {
  const Term total = unspread(term);
  if (!is(total, Step::sum) || !is(total.operand(0), Step::exp)) return std::nullopt;
  // Only the last step may spread it, or the rows would not be those that were summed.
  Term inner = spreads_rows(term) ? term.operand(0) : term;
  while (is(inner, Step::reshape)) inner = inner.operand(0);
  return inner.id == total.id ? std::optional(total.operand(0).operand(0)) : std::nullopt;
}

/// The z of log(sum(exp(z))).
std::optional<Term> logged_exponent(Term term) {
  const Term logarithm = spreads_rows(term) ? term.operand(0) : term;
  if (!is(logarithm, Step::log) || spreads_rows(logarithm.operand(0))) return std::nullopt;
  return summed_exponent(logarithm.operand(0));
}

class Differentiation {
 public:
  Differentiation(Formula& formula, const std::vector<WantedGradient>& wanted)
      : formula_(&formula), varies_(formula.nodes.size()), stored_as_(varies_.size()), gradients_(varies_.size()) {
    for (std::size_t id = 0; id < varies_.size(); ++id) {
      const Node& node = formula.nodes[id];
      const bool is_flat = node.is_whole || node.step == Step::floor || node.step == Step::rint ||
                           node.step == Step::shift || node.step == Step::detach;
      varies_[id] = node.step == Step::argument
                        ? std::ranges::count(wanted, node.number, &WantedGradient::argument) != 0
                        : !is_flat && std::ranges::any_of(node.operands, [&](std::size_t k) { return varies_[k]; });
    }
  }

  void start(Term result, Term gradient, Type stored_as) {
    stored_as_[result.id] = stored_as;
    pass(result, [&] { return gradient; });
  }

  void run() {
    for (std::size_t id = varies_.size(); id-- > 0;) {
      const Term y{formula_, id};
      const Step step = y.node().step;
      if (step <= Step::concatenate || step == Step::reshape || step == Step::cast) {
        for (const std::size_t operand : y.node().operands)
          stored_as_[operand] = stored_as_[id] ? stored_as_[id] : stored_as_[operand];
      }
      const std::optional<Term> gradient = gradients_[id];
      if (!gradient || step == Step::argument) continue;
      formula_->label = "a term of the gradient" + (y.node().label.empty() ? "" : " through " + y.node().label);
      if (const auto own = formula_->derivatives.find(id); own != formula_->derivatives.end()) {
        own->second(y, *gradient, [&](Term to, Term term) { pass(to, [&] { return term; }); });
      } else if (!through_layer(y, *gradient)) {
        is_pointwise(step) ? through_pointwise(y, *gradient) : through_move(y, *gradient);
      }
    }
  }

  Term of_argument(std::size_t position) const {
    const auto found = std::ranges::find_if(
        formula_->nodes, [&](const Node& node) { return node.step == Step::argument && node.number == position; });
    const Term own{formula_, static_cast<std::size_t>(found - formula_->nodes.begin())};
    const std::optional<Term> gradient = gradients_.at(own.id);
    return gradient ? *gradient : broadcast(constant(own, 0), own.shape());
  }

 private:
  template <class Make>
  void pass(Term to, Make make) {
    if (!varies_[to.id]) return;
    const Term term = broadcast(make(), to.shape());
    std::optional<Term>& total = gradients_[to.id];
    total = total ? *total + term : term;
  }

  Term as_stored(Term y) const {
    const std::optional<Type> type = stored_as_[y.id];
    return type ? cast(y, *type) : y;
  }

  /// Softmax and its kin have derivatives in terms of their own results.
  bool through_layer(Term y, Term g) {
    if (y.node().operands.size() != 2) return false;
    const Term a = y.operand(0);
    const std::optional<Term> z = is(y, Step::divide) ? summed_exponent(y.operand(1)) : logged_exponent(y.operand(1));
    if (!z) return false;
    if (is(y, Step::divide) && is(a, Step::exp) && are_same(a.operand(0), *z)) {
      pass(*z, [&, p = as_stored(y)] { return weigh(g - sum(weigh(g, p)), p); });
    } else if (is(y, Step::subtract) && are_same(a, *z)) {
      pass(*z, [&] { return g - weigh(sum(g), apply(Step::exp, {as_stored(y)})); });
    } else if (is(y, Step::add) && is(a, Step::shift) && is(*z, Step::subtract) && unspread(z->operand(1)).id == a.id) {
      pass(z->operand(0), [&] { return weigh(g, apply(Step::exp, {z->operand(0) - as_stored(y)})); });
    } else {
      return false;
    }
    return true;
  }

  void through_move(Term y, Term g) {
    const Term x = y.operand(0);
    const Node node = y.node();  // a copy, since nodes move as others are added
    const std::size_t length = x.shape().empty() ? 1 : x.shape().back();
    const auto reversed = [&](Term term) { return slice(term, node.shape.size() - 1, length - 1, length, -1); };
    switch (node.step) {
      case Step::view:
        return pass(x, [&] {
          if (spreads_rows(y)) return reshape(sum(g), x.shape());
          if (only_reorders(y)) return moved_back(y, g);
          return scatter(g, view(counting(*formula_, x.shape()), node.shape, node.strides, node.number), x.shape());
        });
      case Step::take: return pass(x, [&] { return scatter(g, y.operand(1), x.shape()); });
      case Step::concatenate:
        for (std::size_t k = 0, first = 0; k < node.operands.size(); ++k) {
          const std::size_t count = y.operand(k).shape()[node.number];
          pass(y.operand(k), [&] { return slice(g, node.number, first, count); });
          first += count;
        }
        return;
      case Step::sum: return pass(x, [&] { return g; });
      case Step::mean: return pass(x, [&] { return g / constant(g, static_cast<double>(length)); });
      case Step::running_sum: return pass(x, [&] { return reversed(apply(Step::running_sum, {reversed(g)})); });
      case Step::greatest:
        // A lone winner takes it all, and those that may tie can share it in any way.
        return pass(x, [&] {
          const Term share = above(x, y);
          const Term may_win = less(constant(x, 0), apply(Step::shift, {share}));
          return weigh(g, apply(Step::select, {apply(Step::equal, {sum(may_win), constant(x, 1)}), may_win, share}));
        });
      default: throw std::logic_error("a gradient is not differentiated again");
    }
  }

  /// How much of the gradient a choice gives its first branch. Where the branches meet, either slope is right.
  Term share_of_first(Term y) const {
    const Term condition = y.operand(0);
    const Term zero = constant(y, 0);
    const Term is_true = apply(Step::select, {condition, constant(y, 1), zero});
    const bool is_at_most = is(condition, Step::maximum) && is(condition.operand(1), Step::equal);
    const Term comparison = is_at_most ? condition.operand(0) : condition;
    if (!is(comparison, Step::less) || (!varies_[comparison.operand(0).id] && !varies_[comparison.operand(1).id]) ||
        (is_at_most && !are_same(comparison.operand(0), condition.operand(1).operand(0))))
      return is_true;
    const Term differ = apply(Step::maximum, {less(y.operand(1), y.operand(2)), less(y.operand(2), y.operand(1))});
    return apply(Step::select, {differ, is_true, above(comparison.operand(1), comparison.operand(0))});
  }

  void through_pointwise(Term y, Term g) {
    const Term a = y.operand(0);
    const Term b = y.operand(y.node().operands.size() > 1 ? 1 : 0);
    const auto chain = [&](Term to, auto slope) { pass(to, [&] { return weigh(g, slope()); }); };
    switch (y.node().step) {
      case Step::add:
      case Step::subtract: pass(a, [&] { return g; }); return pass(b, [&] { return is(y, Step::add) ? g : -g; });
      case Step::multiply:
      case Step::scale:
      case Step::weigh: chain(a, [&] { return b; }); return chain(b, [&] { return a; });
      case Step::divide: chain(a, [&] { return 1 / b; }); return chain(b, [&] { return -(y / b); });
      case Step::sqrt: return chain(a, [&] { return 0.5 / as_stored(y); });
      case Step::rsqrt: return chain(a, [&, r = as_stored(y)] { return r * r * r * -0.5; });
      case Step::exp: return chain(a, [&] { return as_stored(y); });
      case Step::expm1: return chain(a, [&] { return as_stored(y) + 1; });
      case Step::log: return chain(a, [&] { return 1 / a; });
      case Step::log1p: return chain(a, [&] { return 1 / (a + 1); });
      case Step::tanh: return chain(a, [&, t = as_stored(y)] { return 1 - t * t; });
      case Step::sigmoid: return chain(a, [&, s = as_stored(y)] { return s * (1 - s); });
      case Step::erf: return chain(a, [&] { return apply(Step::exp, {-(a * a)}) * (2 * std::numbers::inv_sqrtpi); });
      case Step::sin: return chain(a, [&] { return apply(Step::cos, {a}); });
      case Step::cos: return chain(a, [&] { return -apply(Step::sin, {a}); });
      case Step::negate: return pass(a, [&] { return -g; });
      case Step::abs: return chain(a, [&] { return above(a, constant(a, 0)) * 2 + -1; });
      case Step::maximum: chain(a, [&] { return above(a, b); }); return chain(b, [&] { return above(b, a); });
      case Step::select: {
        const Term share = share_of_first(y);
        chain(b, [&] { return share; });
        return chain(y.operand(2), [&] { return 1 - share; });
      }
      case Step::reshape: return pass(a, [&] { return reshape(g, a.shape()); });
      case Step::cast:
        // A gradient has the type of its tensor, on both sides.
        return pass(a, [&] {
          const Term rounded = cast(g, y.node().type);
          return is(a, Step::argument) || is(a, Step::cast) ? cast(rounded, a.node().type) : rounded;
        });
      default: throw std::logic_error("a gradient is not differentiated again");
    }
  }

  Formula* formula_;
  std::vector<bool> varies_;
  std::vector<std::optional<Type>> stored_as_;
  std::vector<std::optional<Term>> gradients_;
};

}  // namespace

void make_backward(Formula& formula, std::size_t arguments, const std::vector<Type>& gradient_types,
                   const std::vector<WantedGradient>& wanted, const std::vector<Type>& stored_as) {
  const auto is_small = [](Type type) { return type.is_small_float(); };
  if (std::ranges::any_of(formula.nodes, is_small, &Node::type) || std::ranges::any_of(gradient_types, is_small))
    throw UsageError("a formula with fp8, fp6 or fp4 has no gradients; write the backward pass as a reference");
  Differentiation differentiation(formula, wanted);
  for (std::size_t k = 0; k < formula.results.size(); ++k) {
    const Term result{&formula, formula.results[k]};
    differentiation.start(result, argument(formula, arguments + k, {gradient_types.at(k), result.shape()}),
                          stored_as.at(k));
  }
  differentiation.run();
  formula.results.clear();
  for (const auto& [position, name] : wanted) {
    formula.results.push_back(differentiation.of_argument(position).id);
    formula.gradients.push_back(name);
  }
}

}  // namespace halfcheck::verify::formula
