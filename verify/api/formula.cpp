#include <halfcheck/formula.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <stdexcept>

#include "verify/api/options.hpp"
#include "verify/api/translation.hpp"
#include "verify/operations/formula/reference.hpp"
#include "verify/subjects/abi.hpp"
#include "verify/tensor/formula/layers/layers.hpp"
#include "verify/tensor/formula/rearrange.hpp"

namespace halfcheck {

namespace graph = verify::formula;
using verify::UsageError;

struct TermAccess {
  static Term made(graph::Term inner) {
    Term term(0);
    term.formula_ = inner.formula;
    term.node_ = inner.id;
    return term;
  }

  /// A number becomes a constant in the formula of the others.
  static std::vector<graph::Term> inner(const std::vector<Term>& terms) {
    const auto tensor = std::ranges::find_if(terms, [](Term term) { return term.formula_ != nullptr; });
    if (tensor == terms.end()) throw UsageError("a step of a formula needs a tensor among its operands");
    std::vector<graph::Term> found;
    found.reserve(terms.size());
    for (const Term term : terms) {
      found.push_back(term.formula_ != nullptr ? graph::Term{term.formula_, term.node_}
                                               : table(*tensor->formula_, {}, {term.number_}));
    }
    return found;
  }

  static std::optional<double> number(Term term) {
    return term.formula_ == nullptr ? std::optional(term.number_) : std::nullopt;
  }
};

namespace {

graph::Term inner(Term term) { return TermAccess::inner({term}).front(); }

Term step(std::string_view name, const std::vector<Term>& operands) {
  const std::vector<graph::Term> terms = TermAccess::inner(operands);
  terms.front().formula->label = fmt::format("the step '{}'", name);
  return TermAccess::made(apply_named(name, terms));
}

void require_axis(Term x, std::size_t axis) {
  if (axis >= x.shape().size())
    throw UsageError(fmt::format("the shape {} has no axis {}", verify::shape_text(x.shape()), axis));
}

detail::Erased erased(const TensorKernel& kernel, std::uint32_t type) {
  if (!kernel.forward) throw std::invalid_argument("the kernel has no forward pass");
  detail::Erased held{.state = std::make_shared<TensorKernel>(kernel)};
  halfcheck_subject& subject = held.subject;
  subject.target = kernel.target == Target::cpu ? HALFCHECK_ON_CPU : HALFCHECK_ON_CUDA;
  subject.context = held.state.get();
  subject.tensor_type = subject.parameter_type = type;
  subject.forward = [](void* context, const halfcheck_call* call) {
    static_cast<const TensorKernel*>(context)->forward(*call);
    return 0;
  };
  if (!kernel.backward) return held;
  subject.backward = [](void* context, const halfcheck_call* call) {
    static_cast<const TensorKernel*>(context)->backward(*call);
    return 0;
  };
  return held;
}

verify::Settings with_contract(verify::Settings settings, const TensorKernel& kernel) {
  if (kernel.is_stepwise && kernel.has_short_accumulator)
    throw std::invalid_argument("is_stepwise and has_short_accumulator are two contracts; choose one");
  if (kernel.is_stepwise) settings.set("accuracy", "stepwise");
  if (kernel.has_short_accumulator) settings.set("accuracy", "hopper-fp8");
  if (kernel.saturate_overflow) settings.set("overflow", "saturate");
  if (kernel.sum_depth) settings.set("sum_depth", std::to_string(*kernel.sum_depth));
  return settings;
}

graph::Formula recorded(const Reference& reference, const std::vector<verify::TensorSpec>& specs) try {
  graph::Formula formula;
  std::vector<Term> arguments;
  arguments.reserve(specs.size());
  for (const verify::TensorSpec& spec : specs)
    arguments.push_back(TermAccess::made(argument(formula, arguments.size(), spec)));
  for (const Term result : reference.formula(arguments)) formula.results.push_back(inner(result).id);
  if (formula.results.size() != reference.result_types.size() || formula.results.empty())
    throw UsageError(fmt::format("the formula has {} results, and {} types for them", formula.results.size(),
                                 reference.result_types.size()));
  for (std::size_t k = 0; k < specs.size(); ++k) {
    if (!specs[k].type.is_floating() && extent_indexed_by(formula, k) == 0)
      throw UsageError(reference.arguments[k].name + " is an integer, and no index");
  }
  return formula;
} catch (const std::invalid_argument& error) {
  throw UsageError(error.what());
}

std::vector<verify::Check> checks_of(const Reference& reference, const TensorKernel& kernel,
                                     const verify::Settings& settings) {
  const auto names = std::make_shared<verify::TensorOperation>(graph::blank_operation(reference.name));
  std::vector<graph::Example> examples;
  for (const auto& [name, code, shape, has_gradient] : reference.arguments) {
    const verify::Type type = verify::abi::type_of_code(code);
    examples.push_back({.name = name,
                        .type = type,
                        .shapes = {shape},
                        .choices = {0},
                        .has_gradient = has_gradient && type.is_floating()});
    names->arguments.push_back({name, {}, examples.back().has_gradient});
  }
  std::vector<verify::Type> types;
  for (const std::uint32_t code : reference.result_types) {
    names->results.push_back({graph::result_name(types.size()), {}, true});
    if (std::ranges::count(names->types, types.emplace_back(verify::abi::type_of_code(code))) == 0)
      throw UsageError("results are checked in half, bfloat16 and float only");
  }
  std::set<std::string> seen;
  for (const auto* roles : {&names->arguments, &names->results}) {
    for (const verify::TensorRole& role : *roles) {
      if (!seen.insert(role.name).second || !seen.insert("grad_" + role.name).second)
        throw UsageError(fmt::format("two tensors would have the name '{}'", role.name));
    }
  }
  const detail::Erased held = erased(kernel, HALFCHECK_F16);
  return checks_of_reference(reference.name, examples, types, std::bind_front(recorded, reference),
                             {.name = "function",
                              .target = kernel.target,
                              .has_backward = static_cast<bool>(kernel.backward),
                              .kernel = verify::abi::declared_kernel(names, held)},
                             with_contract(settings, kernel));
}

}  // namespace

std::vector<std::size_t> Term::shape() const { return formula_ == nullptr ? verify::Extents{} : inner(*this).shape(); }

Term operator+(Term a, Term b) { return step("add", {a, b}); }
Term operator-(Term a, Term b) { return step("subtract", {a, b}); }
Term operator*(Term a, Term b) { return step("multiply", {a, b}); }
Term operator/(Term a, Term b) { return step("divide", {a, b}); }
Term operator<(Term a, Term b) { return step("less", {a, b}); }
Term maximum(Term a, Term b) { return step("maximum", {a, b}); }
Term where(Term condition, Term chosen, Term other) { return step("select", {condition, chosen, other}); }

Term operator-(Term a) {
  const std::optional<double> number = TermAccess::number(a);
  return number ? Term(-*number) : step("negate", {a});
}

Term abs(Term x) { return step("abs", {x}); }
Term floor(Term x) { return step("floor", {x}); }
Term sqrt(Term x) { return step("sqrt", {x}); }
Term rsqrt(Term x) { return step("rsqrt", {x}); }
Term exp(Term x) { return step("exp", {x}); }
Term expm1(Term x) { return step("expm1", {x}); }
Term log(Term x) { return step("log", {x}); }
Term log1p(Term x) { return step("log1p", {x}); }
Term tanh(Term x) { return step("tanh", {x}); }
Term sigmoid(Term x) { return step("sigmoid", {x}); }
Term erf(Term x) { return step("erf", {x}); }
Term sin(Term x) { return step("sin", {x}); }
Term cos(Term x) { return step("cos", {x}); }
Term sum(Term x) { return step("sum", {x}); }
Term mean(Term x) { return step("mean", {x}); }
Term amax(Term x) { return step("greatest", {x}); }
Term cumsum(Term x) { return step("running_sum", {x}); }
Term softmax(Term x) { return step("softmax", {x}); }
Term log_softmax(Term x) { return step("log_softmax", {x}); }
Term matmul(Term a, Term b) { return step("matmul", {a, b}); }
Term take_in_rows(Term x, Term indices) { return step("take_in_rows", {x, indices}); }

Term reshape(Term x, const std::vector<std::size_t>& shape) {
  return TermAccess::made(graph::reshape(inner(x), shape));
}
Term rounded(Term x, std::uint32_t type) {
  const verify::Type own = verify::abi::type_of_code(type);
  if (!own.is_floating()) throw std::invalid_argument("a cast is to a floating type");
  return TermAccess::made(cast(inner(x), own));
}

Term named(const std::string& name, Term x) {
  inner(x).formula->nodes[inner(x).id].label = name;
  return x;
}

Term transpose(Term x, std::size_t axis, std::size_t other_axis) {
  require_axis(x, std::max(axis, other_axis));
  return TermAccess::made(transposed(inner(x), axis, other_axis));
}

Term slice(Term x, std::size_t axis, std::size_t first, std::size_t count) {
  require_axis(x, axis);
  if (first > x.shape()[axis] || count > x.shape()[axis] - first) throw UsageError("a slice reaches outside its axis");
  return TermAccess::made(graph::slice(inner(x), axis, first, count));
}

Term concatenate(const std::vector<Term>& parts, std::size_t axis) {
  for (const Term part : parts) require_axis(part, axis);
  return TermAccess::made(graph::concatenate(TermAccess::inner(parts), axis));
}

Report sweep(const Reference& reference, const TensorKernel& kernel, const Options& options) {
  return verify::api::run_kernel(
      [&](const verify::Settings& settings) { return checks_of(reference, kernel, settings); }, options);
}

Report sweep(const std::string& operation, std::uint32_t type, const TensorKernel& kernel, const Options& options) {
  return verify::api::run_kernel(
      [&](const verify::Settings& settings) {
        const verify::AnyOperation found = verify::AnyOperation::named(operation);
        if (found.tensor == nullptr) throw UsageError(operation + " is no tensor operation");
        return verify::abi::tensor_checks(*found.tensor, erased(kernel, type), "function",
                                          with_contract(settings, kernel));
      },
      options);
}

}  // namespace halfcheck
