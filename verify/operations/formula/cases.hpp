#pragma once

#include <fmt/format.h>

#include <algorithm>

#include "verify/numbers/seeded.hpp"
#include "verify/operations/formula/checks.hpp"
#include "verify/operations/formula/rows.hpp"
#include "verify/operations/shape_check.hpp"
#include "verify/tensor/launch.hpp"

// From a formula, a shape and some values to a case for the driver.
namespace halfcheck::verify::formula {

struct FormulaContract {
  bool is_stepwise;
  std::uint64_t depth;

  explicit FormulaContract(const Settings& settings)
      : is_stepwise(settings.choice("accuracy", {"float32", "stepwise"}) == 1),
        depth(sum_depth_of(settings).value_or(any_order)) {}

  std::string text() const {
    return fmt::format("{}, sums {}", is_stepwise ? "stepwise" : "float32",
                       depth == any_order ? "in any order" : fmt::format("at most {} deep", depth));
  }

  std::shared_ptr<Judge> judge_of(const std::shared_ptr<const Problem>& problem, int threads) const {
    Precision precision{.depth = depth};
    if (is_stepwise) precision.stepwise = narrowest_type(problem->arguments, problem->result_types);
    return std::make_shared<Judge>(problem, precision, threads);
  }
};

/// Gives one floating argument its values. Without one, all have those of the example.
using Fill = std::function<Tensor(std::size_t argument, const TensorSpec&, std::uint64_t seed)>;

class Cases {
 public:
  Cases(FormulaSubject subject, const Settings& settings) : subject_(std::move(subject)), contract_(settings) {}

  const FormulaSubject& subject() const { return subject_; }
  const TensorOperation& operation() const { return *subject_.operation; }
  const FormulaContract& contract() const { return contract_; }

  std::shared_ptr<Judge> judge_at(const CaseRequest& request, const Fill& fill) const {
    std::vector<TensorSpec> specs;
    for (const TensorRole& role : operation().arguments)
      specs.emplace_back(subject_.argument_types.at(specs.size()), extents_of(operation(), role.axes, request.shape));
    Problem problem{recorded(specs, request.shape), {}, subject_.result_types};
    for (std::size_t k = 0; k < specs.size(); ++k) {
      const std::uint64_t seed = draw(request.seed, k);
      if (!fill) {
        problem.arguments.push_back(subject_.example_values.at(k));
      } else {
        problem.arguments.push_back(specs[k].type.is_floating() ? fill(k, specs[k], seed)
                                                                : integers(problem.formula, k, specs[k], seed));
      }
      request.edit(operation().arguments[k].name, problem.arguments.back());
    }
    return contract_.judge_of(std::make_shared<const Problem>(std::move(problem)), request.threads);
  }

  TensorCase case_with(const std::shared_ptr<Judge>& judge) const {
    TensorCase made = case_of(judge);
    made.inputs = judge->problem().arguments;
    made.parameters = operation().parameters;
    for (const auto* roles : {&operation().arguments, &operation().results}) {
      for (const TensorRole& role : *roles) made.names.emplace_back(role.name);
    }
    for (std::size_t k = 0; k < made.parameters.size(); ++k)
      made.options[std::string(operation().parameter_names[k])] =
          fmt::format("{}", std::get<double>(made.parameters[k]));
    if (contract_.is_stepwise) made.options["accuracy"] = "stepwise";
    if (contract_.depth != any_order) made.options["sum_depth"] = std::to_string(contract_.depth);
    made.launch = subject_.subject.kernel;
    made.may_refuse = true;
    return made;
  }

  /// The first argument's values are the telling ones.
  TensorCase case_at(const CaseRequest& request) const {
    return case_with(judge_at(request, [&](std::size_t argument, const TensorSpec& spec, std::uint64_t seed) {
      return tensor_of(
          spec, argument != 0 ? row_kinds().front().value : (request.hard != 0 ? hard_value : ordinary_value), seed);
    }));
  }

 private:
  Formula recorded(const std::vector<TensorSpec>& specs, const Extents& shape) const try {
    Formula formula = subject_.record(specs);
    if (formula.results.size() != subject_.result_types.size()) throw UsageError("it has another number of results");
    for (std::size_t k = 0; k < formula.results.size(); ++k) {
      const std::vector<std::string_view>& axes = operation().results[k].axes;
      const Extents& actual = formula.nodes[formula.results[k]].shape;
      for (std::size_t i = 0; i < axes.size() && axes.size() == actual.size(); ++i) {
        if (axes[i] != "1" && elements_of(operation(), {axes[i]}, shape) == 1 &&
            actual[i] == elements_of(operation(), {axes[i]}, subject_.example) && actual[i] != 1)
          throw UsageError(fmt::format("it only broadcasts {} against a weight that it holds", axes[i]));
      }
    }
    for (const Node& node : formula.nodes) {
      if (node.size() > most_shape_elements) throw UsageError("a step has more than 2^28 elements");
    }
    return formula;
  } catch (const UsageError& error) {
    throw Refusal(fmt::format("the reference does not take it: {}", error.what()));
  }

  Tensor integers(const Formula& formula, std::size_t argument, const TensorSpec& spec, std::uint64_t seed) const {
    const std::size_t extent = std::min<std::uint64_t>(extent_indexed_by(formula, argument), spec.type.top_bit());
    // An index that the formula compares with something may be a mark, as ignore_index is.
    const bool may_be_a_mark = !subject_.choices.empty() && spec.type.is_signed_integer() &&
                               (subject_.choices[argument].front() & spec.type.top_bit()) != 0 &&
                               std::ranges::any_of(formula.nodes, [&](const Node& node) {
                                 return node.step == Step::equal &&
                                        formula.nodes[node.operands[0]].step == Step::argument &&
                                        formula.nodes[node.operands[0]].number == argument;
                               });
    Tensor tensor(spec);
    Draws draws(seed);
    for (std::size_t i = 0; i < tensor.size(); ++i) {
      if (extent != 0 && may_be_a_mark && i % 4 == 2) {
        tensor.set_bits(i, subject_.choices[argument].front());
      } else if (extent != 0) {
        tensor.set_bits(i, i % 4 == 1 ? extent - 1 : draws.below(extent));
      } else {
        const std::vector<std::uint64_t>& choices = subject_.choices.at(argument);
        tensor.set_bits(i, choices[draws.below(choices.size())]);
      }
    }
    return tensor;
  }

  FormulaSubject subject_;
  FormulaContract contract_;
};

}  // namespace halfcheck::verify::formula
