#include "verify/operations/formula/checks.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "verify/numbers/text.hpp"
#include "verify/operations/formula/value_check.hpp"
#include "verify/report/hash.hpp"
#include "verify/tensor/formula/diagnosis.hpp"
#include "verify/tensor/suite.hpp"

namespace halfcheck::verify::formula {

void require_result_types(const Formula& formula, const std::vector<Type>& types) {
  for (std::size_t k = 0; k < formula.results.size(); ++k) {
    const Node& last = formula.nodes[formula.results[k]];
    if (last.step == Step::cast && last.type.bits == 16 && types.at(k).bits == 16 && last.type != types[k])
      throw UsageError(fmt::format("the reference ends in a cast to {}, and the result is {}", numpy_name(last.type),
                                   numpy_name(types[k])));
  }
}

std::vector<Check> checks_of(const FormulaSubject& subject, const Settings& settings) {
  const auto cases = std::make_shared<const Cases>(subject, settings);
  const TensorOperation& operation = cases->operation();
  const TensorSubject& kernel = subject.subject;
  const Shapes given = given_shapes(operation, settings);
  Check values =
      operation.blank_check(kernel.target, kernel.name + (given.empty() ? "" : "/given"), cases->contract().text());
  values.inputs = hash_text(hashed(0, fmt::format("{} {}", given, subject.example)));
  values.run = [cases, given](RunContext& context, Result& result) { check_values(*cases, given, context, result); };
  values.cost = [](const RunOptions& options) { return 0.5 / options.threads; };
  return {values,
          shape_check({&operation, kernel.target, kernel.name, cases->contract().text(), false,
                       settings.takes_views() ? kernel.views : Views::none, std::bind_front(&Cases::case_at, cases)},
                      given)};
}

Check check_of_given(const TensorOperation& operation, Formula formula, std::vector<Tensor> arguments, Outputs outputs,
                     const Settings& settings) {
  if (outputs.size() != formula.results.size())
    throw UsageError(fmt::format("the reference has {} results, and {} has {}", formula.results.size(),
                                 settings.spell("output"), outputs.size()));
  std::vector<Type> types;
  for (const Tensor& output : outputs) {
    const GivenTensor given{Tensor(output.type(), 0), settings.spell("output")};
    given.require_type({F16::type, BF16::type, F32::type});
    const Extents& shape = formula.nodes[formula.results[types.size()]].shape;
    if (output.shape() != shape)
      given.refuse(
          fmt::format("its shape is {}, and the formula gives {}", shape_text(output.shape()), shape_text(shape)));
    types.push_back(output.type());
  }
  require_result_types(formula, types);
  const FormulaContract contract(settings);
  Check check = operation.blank_check(Target::cpu, "given", contract.text());
  check.run = [contract,
               problem = std::make_shared<const Problem>(Problem{std::move(formula), std::move(arguments), types}),
               given = std::make_shared<Outputs>(std::move(outputs))](RunContext& context, Result& result) {
    const std::shared_ptr<Judge> judge = contract.judge_of(problem, context.options.threads);
    TensorCase made = case_of(judge);
    made.given = given;
    made.diagnose = [&](const Outputs& seen) {
      Diagnosis diagnosis;
      diagnosis.consider(*judge, seen);
      return diagnosis.text(context.options.syntax);
    };
    run_given({made}, context, result);
  };
  return check;
}

}  // namespace halfcheck::verify::formula
