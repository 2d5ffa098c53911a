#include "verify/operations/formula/checks.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "verify/numbers/text.hpp"
#include "verify/operations/formula/value_check.hpp"
#include "verify/report/hash.hpp"
#include "verify/tensor/formula/device/judge.hpp"
#include "verify/tensor/formula/diagnosis.hpp"
#include "verify/tensor/suite.hpp"

namespace halfcheck::verify::formula {
namespace {

/// That of a tensor which has the shape of result `k`.
Type type_of(const Formula& formula, std::size_t k, const Tensor& tensor, const std::string& label) {
  const GivenTensor given{Tensor(tensor.type(), 0), label};
  given.require_type(types_of_results);
  const Extents& shape = formula.nodes[formula.results[k]].shape;
  if (tensor.shape() != shape)
    given.refuse(
        fmt::format("its shape is {}, and the formula gives {}", shape_text(tensor.shape()), shape_text(shape)));
  return tensor.type();
}

std::vector<Type> types_of(const Formula& formula, const Outputs& tensors, const std::string& label) {
  if (tensors.size() != formula.results.size()) {
    throw UsageError(
        fmt::format("the reference has {} results, and {} has {}", formula.results.size(), label, tensors.size()));
  }
  std::vector<Type> types;
  for (const Tensor& tensor : tensors) types.push_back(type_of(formula, types.size(), tensor, label));
  require_result_types(formula, types);
  return types;
}

}  // namespace

void require_result_types(const Formula& formula, const std::vector<Type>& types) {
  for (std::size_t k = 0; k < formula.results.size(); ++k) {
    const Node& last = formula.nodes[formula.results[k]];
    if (last.step == Step::cast && last.type.bits <= 16 && types.at(k).bits == last.type.bits && last.type != types[k])
      throw UsageError(fmt::format("the reference ends in a cast to {}, and the result is {}", numpy_name(last.type),
                                   numpy_name(types[k])));
  }
}

std::vector<Check> checks_of(const FormulaSubject& subject, const Settings& settings) {
  const TensorSubject& kernel = subject.subject;
  const Shapes given = given_shapes(*subject.operation, settings);
  std::vector<Check> checks;
  for (const bool is_backward : {false, true}) {
    if (is_backward && !kernel.has_backward) break;
    const auto cases = std::make_shared<const Cases>(subject, is_backward, settings);
    const std::string name = kernel.name + (is_backward ? "/backward" : "");
    const char* suffix = is_backward ? "-given" : "/given";
    Check& values = checks.emplace_back(
        subject.operation->blank_check(kernel.target, name + (given.empty() ? "" : suffix), cases->contract_text()));
    values.inputs = hash_text(hashed(0, fmt::format("{} {}", given, subject.example)));
    values.run = [cases, given](RunContext& context, Result& result) { check_values(*cases, given, context, result); };
    values.cost = [](const RunOptions& options) { return 0.5 / options.threads; };
    ShapeSubject at_shapes{&cases->operation(),
                           kernel.target,
                           name,
                           cases->contract_text(),
                           is_backward,
                           settings.takes_views() ? kernel.views : Views::none,
                           std::bind_front(&Cases::case_at, cases)};
    at_shapes.rounds = std::bind_front(&Cases::hard_rounds, cases);
    at_shapes.has_many_rows = std::bind_front(&Cases::has_many_rows, cases);
    at_shapes.repeats_along = std::bind_front(&Cases::repeats_along, cases);
    checks.push_back(shape_check(at_shapes, given));
  }
  return checks;
}

Check check_of_given(const TensorOperation& operation, Formula formula, std::vector<Tensor> arguments,
                     GivenResults results, const Settings& settings,
                     const std::map<std::string, std::string>& options) {
  const bool is_backward = !results.wanted.empty();
  if (is_backward == results.grad_outputs.empty()) {
    throw UsageError(fmt::format("{} and a gradient to judge are needed together", settings.spell("grad_output")));
  }
  std::vector<Type> types;
  if (!is_backward || !results.outputs.empty()) types = types_of(formula, results.outputs, settings.spell("output"));
  Outputs outputs = std::move(results.outputs);
  if (is_backward) {
    const std::vector<Type> grad_types = types_of(formula, results.grad_outputs, settings.spell("grad_output"));
    const std::vector<std::size_t> forward = outputs.empty() ? std::vector<std::size_t>{} : formula.results;
    make_backward(formula, arguments.size(), grad_types, results.wanted, types.empty() ? grad_types : types);
    for (std::size_t k = 0; k < results.wanted.size(); ++k) {
      types.push_back(type_of(formula, k, results.gradients.at(k), results.wanted[k].name));
      outputs.push_back(std::move(results.gradients[k]));
    }
    formula.results.insert(formula.results.begin(), forward.begin(), forward.end());
    std::ranges::move(results.grad_outputs, std::back_inserter(arguments));
  }
  const FormulaContract contract(settings);
  add_small_casts(formula, types, contract.saturates);
  const bool is_on_device =
      std::ranges::any_of(arguments, &Tensor::on_device) || std::ranges::any_of(outputs, &Tensor::on_device);
  Check check = operation.blank_check(is_on_device ? Target::cuda : Target::cpu, "given",
                                      contract.text(options, formula.gradients));
  check.run = [contract, is_on_device,
               problem = std::make_shared<const Problem>(Problem{std::move(formula), std::move(arguments), types}),
               given = std::make_shared<Outputs>(std::move(outputs))](RunContext& context, Result& result) {
    if (is_on_device) return judge_on_device(*problem, contract.precision_for(*problem), *given, context, result);
    const std::shared_ptr<Judge> judge = contract.judge_of(problem, context.options.threads);
    TensorCase made = case_of(judge);
    made.given = given;
    made.diagnose = [&](const Outputs& seen) -> std::string {
      // Each of some dozens of suspects takes as long as the verdict did.
      if (largest_node(problem->formula) > std::size_t{1} << (problem->formula.has_contraction ? 22 : 25))
        return "too large to search for a cause on the host; judge a slice that has a wrong element";
      Diagnosis diagnosis;
      diagnosis.consider(*judge, seen);
      return diagnosis.text(context.options.syntax);
    };
    run_given({made}, context, result);
  };
  return check;
}

}  // namespace halfcheck::verify::formula
