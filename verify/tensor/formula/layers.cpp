#include "verify/tensor/formula/layers.hpp"

#include <fmt/format.h>

#include "verify/system/errors.hpp"

namespace halfcheck::verify::formula {
namespace {

Term shifted(Term x) { return named("x - max(x)", x - apply(Step::shift, {apply(Step::greatest, {x})})); }
Term exponentials(Term x) { return named("the exponentials", apply(Step::exp, {x})); }
Term total(Term x) { return named("the sum of the exponentials", apply(Step::sum, {x})); }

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

Term rms_norm_of(Term x, double epsilon) {
  const Term mean = named("the mean square", apply(Step::mean, {named("the squares", x * x)}));
  const Term inverse = apply(Step::rsqrt, {named("the sum with epsilon", mean + constant(x, epsilon))});
  return named("the normalised input", x * named("the reciprocal root", inverse));
}

Term layer_norm_of(Term x, double epsilon) {
  return rms_norm_of(named("x - mean(x)", x - named("the mean", apply(Step::mean, {x}))), epsilon);
}

Term silu_of(Term x) { return named("the SiLU", x * named("the sigmoid", apply(Step::sigmoid, {x}))); }

Term cross_entropy_of(Term x, Term target) {
  Extents rows = x.shape();
  const std::size_t classes = rows.empty() ? 1 : rows.back();
  if (!rows.empty()) rows.pop_back();
  if (target.shape() != rows)
    throw UsageError(
        fmt::format("the targets have the shape {}, and must have {}", shape_text(target.shape()), shape_text(rows)));
  std::vector<double> starts(target.node().size());
  for (std::size_t row = 0; row < starts.size(); ++row) starts[row] = static_cast<double>(row * classes);
  const Term chosen = take(x, table(*x.formula, rows, starts) + index_into(target, classes));
  // Most kernels add the maximum to the logarithm first, which rounds more than to take it off the chosen score would.
  const Term top = apply(Step::shift, {apply(Step::greatest, {x})});
  const Term logarithm =
      named("the logarithm of the sum", apply(Step::log, {total(exponentials(named("x - max(x)", x - top)))}));
  return reshape(named("the log-sum-exp", top + logarithm), rows) - chosen;
}

}  // namespace halfcheck::verify::formula
