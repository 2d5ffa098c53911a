#include "verify/operations/instance_norm/checks.hpp"

#include <memory>
#include <utility>

#include <fmt/format.h>

#include "verify/numbers/seeded.hpp"
#include "verify/operations/instance_norm/findings.hpp"
#include "verify/operations/shape_check.hpp"
#include "verify/tensor/suite.hpp"

namespace halfcheck::verify::instance_norm {
namespace {

std::string describe(const InstanceNormContract& contract) {
  std::string sums = contract.sum_depth ? fmt::format("at most {} deep", *contract.sum_depth) : "as trees";
  if (contract.sum_depth == any_order) sums = "in any order";
  return fmt::format("{}, sums {}", contract.accuracy == Accuracy::tight ? "tight" : "float32", sums);
}

TensorCase case_of(const std::shared_ptr<Judge>& judge) {
  const Problem& problem = judge->problem();
  TensorCase made = judged_by(judge);
  made.admitting_depth = std::bind_front(&Judge::admitting_depth, judge);
  for (const auto& [role, type] : judge->returned()) {
    made.outputs.push_back({{type, is_per_channel(role) ? Extents{problem.norm.channels} : problem.shape()}});
  }
  return made;
}

std::shared_ptr<Judge> judge_of_kernel(Problem problem, const InstanceNormContract& contract, int threads) {
  const Type type = problem.input.type();
  const Type weights = problem.scale.type();
  std::vector<Returned> returned{{problem.has_backward() ? Role::grad_input : Role::output, type}};
  if (problem.has_backward())
    returned.insert(returned.end(), {{Role::grad_scale, weights}, {Role::grad_bias, weights}});
  return std::make_shared<Judge>(std::make_shared<const Problem>(std::move(problem)), contract, std::move(returned),
                                 threads);
}

TensorCase launch_of(const NormKernel& kernel, const std::shared_ptr<Judge>& judge) {
  const Problem& problem = judge->problem();
  TensorCase made = case_of(judge);
  made.is_backward = problem.has_backward();
  made.inputs = {problem.input, problem.scale, problem.bias};
  if (problem.has_backward()) made.inputs.push_back(problem.grad_output);
  made.parameters = {problem.norm.epsilon};
  made.launch = [kernel, norm = problem.norm](const TensorCall& given) {
    const std::vector<TensorRef>& in = given.arguments;
    NormCall call{norm, in[0].spec.type, in[1].spec.type, in[0].data, in[1].data, in[2].data};
    if (given.is_backward) {
      call.grad_output = in[3].data;
      call.grad_input = given.results[0].as();
      call.grad_scale = given.results[1].as();
      call.grad_bias = given.results[2].as();
    } else {
      call.output = given.results[0].as();
    }
    kernel(call);
  };
  return made;
}

void run_built_in_cases(const NormSubject& subject, RunContext& context, Result& result) {
  const RunOptions& options = context.options;
  const Level level = options.level_for(subject.target);
  const std::vector<Recipe> all = recipes(subject.variant, level);
  std::vector<CaseFindings> findings(all.size());
  const auto make = [&](std::size_t number) {
    const Recipe& recipe = all[number];
    const auto judge = judge_of_kernel(make_problem(recipe, subject.variant, draw(options.seed, number)),
                                       subject.contract, options.threads);
    TensorCase made = launch_of(subject.kernel, judge);
    made.name = recipe.name;
    if (subject.as_declared) made.launch = subject.as_declared;
    made.review = [&, judge, number](const Outputs& outputs, const Marks& marks) {
      findings[number] = review(*judge, outputs, marks, all[number].ladder, all[number].rungs);
    };
    return made;
  };
  TensorSuite suite{
      .coverage = Coverage::every_pattern, .size = all.size(), .concurrency = level == Level::deep ? 1 : 8};
  suite.domain = {.version = cases_version, .seed = options.seed};
  suite.domain.name =
      fmt::format("instance norm {}, {}", subject.variant.backward ? "backward" : "forward", name_of(level));
  if (!subject.variant.takes_single_elements) suite.domain.name += ", without planes of one element";
  suite.make = make;
  run_suite(suite, subject.target, context, result);
  conclude(findings, options.syntax, result);
  if (!subject.variant.takes_single_elements) {
    result.notes.emplace_back("it refuses planes of one element, so those cases are left out");
  }
}

}  // namespace

TensorCase make_case(Problem problem, const InstanceNormContract& contract, const NormKernel& kernel, int threads) {
  return launch_of(kernel, judge_of_kernel(std::move(problem), contract, threads));
}

const char* suffix_of(const Variant& variant) {
  if (variant.layout == Layout::channels_last) return variant.backward ? "/backward-channels-last" : "/channels-last";
  return variant.backward ? "/backward" : "";
}

Check make_check(const NormSubject& subject) {
  Check check = operation().blank_check(subject.target, subject.name, describe(subject.contract));
  check.run = [subject](RunContext& context, Result& result) { run_built_in_cases(subject, context, result); };
  check.cost = [target = subject.target](const RunOptions& options) {
    const Level level = options.level_for(target);
    if (level == Level::deep) return 2.0;
    return level == Level::full ? 0.2 : 0.1;
  };
  return check;
}

Check shape_check_of(const NormSubject& subject, const Shapes& given) {
  const TensorOperation& declared = operation_in(subject.variant.layout);
  const auto case_at = [subject, &declared](const Extents& shape, std::uint64_t seed, int threads) {
    const auto extent = [&](std::string_view axis) { return elements_of(declared, {axis}, shape); };
    const InstanceNorm norm{.images = extent("images"),
                            .channels = extent("channels"),
                            .height = extent("height"),
                            .width = extent("width")};
    TensorCase made = make_case(make_problem(ordinary_recipe(norm), subject.variant, seed), subject.contract,
                                subject.kernel, threads);
    if (subject.as_declared) made.launch = subject.as_declared;
    return made;
  };
  return shape_check(declared, subject.target, subject.name, describe(subject.contract), given, case_at);
}

std::vector<Check> checks_of(const std::vector<NormSubject>& subjects, const Settings& settings) {
  std::vector<Check> checks;
  std::vector<Check> of_shapes;
  for (const NormSubject& subject : subjects) {
    const Shapes given = given_shapes(operation_in(subject.variant.layout), settings);
    if (given.empty()) checks.push_back(make_check(subject));
    of_shapes.push_back(shape_check_of(subject, given));
  }
  checks.insert(checks.end(), of_shapes.begin(), of_shapes.end());
  return checks;
}

Check check_of_given(Problem problem, const InstanceNormContract& contract, const std::vector<Role>& roles,
                     Outputs outputs) {
  std::vector<Returned> returned;
  returned.reserve(roles.size());
  for (std::size_t k = 0; k < roles.size(); ++k) returned.push_back({roles[k], outputs[k].type()});
  Check check = operation().blank_check(Target::cpu, "given", describe(contract));
  check.run = [problem = std::make_shared<const Problem>(std::move(problem)), contract, returned,
               given = std::make_shared<Outputs>(std::move(outputs))](RunContext& context, Result& result) {
    const auto judge = std::make_shared<Judge>(problem, contract, returned, context.options.threads);
    std::vector<CaseFindings> findings(1);
    TensorCase made = case_of(judge);
    made.given = given;
    made.review = [&](const Outputs& seen, const Marks& marks) {
      findings[0] = review(*judge, seen, marks, "", {});
      result.notes = caveats(*judge, seen, marks, context.options.syntax);
    };
    run_given({made}, context, result);
    conclude(findings, context.options.syntax, result);
  };
  return check;
}

}  // namespace halfcheck::verify::instance_norm
