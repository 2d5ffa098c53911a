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
  made.admitting_depth = [judge](const Outputs& outputs, const Marks& marks) {
    return depth_to_advise(judge, outputs, marks);
  };
  for (const auto& [role, type] : judge->returned()) {
    made.outputs.push_back({{type, is_per_channel(role) ? Extents{problem.norm.channels} : problem.shape()}});
  }
  return made;
}

std::shared_ptr<Judge> judge_of_kernel(Problem problem, const NormSubject& subject, int threads) {
  const Type type = problem.input.type();
  const Type weights = problem.scale.type();
  std::vector<Returned> returned{{Role::output, subject.variant.output.value_or(type)}};
  if (problem.has_backward())
    returned = {{Role::grad_input, type}, {Role::grad_scale, weights}, {Role::grad_bias, weights}};
  return std::make_shared<Judge>(std::make_shared<const Problem>(std::move(problem)), subject.contract,
                                 std::move(returned), threads);
}

std::map<std::string, std::string> options_of(const InstanceNorm& norm, const InstanceNormContract& contract) {
  std::map<std::string, std::string> options{{"epsilon", fmt::format("{}", norm.epsilon)}};
  if (norm.negative_slope != 1) options["leaky_relu"] = fmt::format("{}", norm.negative_slope);
  if (norm.layout == Layout::channels_last) options["layout"] = "channels-last";
  if (contract.accuracy == Accuracy::tight) options["accuracy"] = "tight";
  if (contract.sum_depth)
    options["sum_depth"] = contract.sum_depth == any_order ? "any" : std::to_string(*contract.sum_depth);
  return options;
}

TensorCase launch_of(const NormSubject& subject, const std::shared_ptr<Judge>& judge) {
  const Problem& problem = judge->problem();
  TensorCase made = case_of(judge);
  made.is_backward = problem.has_backward();
  made.inputs = {problem.input, problem.scale, problem.bias};
  made.names = {"input", "scale", "bias", "output"};
  if (problem.has_backward()) {
    made.inputs.push_back(problem.grad_output);
    made.names = {"input", "scale", "bias", "grad_output", "grad_input", "grad_scale", "grad_bias"};
  }
  made.options = options_of(problem.norm, subject.contract);
  made.parameters = {problem.norm.epsilon};
  made.launch = subject.as_declared;
  if (made.launch) return made;
  made.launch = [kernel = subject.kernel, norm = problem.norm](const TensorCall& given) {
    const std::vector<TensorRef>& in = given.arguments;
    NormCall call{norm, in[0].spec.type, in[1].spec.type, in[0].data, in[1].data, in[2].data};
    call.norm.channels = in[1].spec.size();  // they may have been repeated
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
    const auto judge =
        judge_of_kernel(make_problem(recipe, subject.variant, draw(options.seed, number)), subject, options.threads);
    TensorCase made = launch_of(subject, judge);
    made.name = recipe.name;
    made.review = [&, judge, number](const Outputs& outputs, const Marks& marks) {
      findings[number] = review(judge, outputs, marks, all[number].ladder, all[number].rungs);
    };
    return made;
  };
  TensorSuite suite{.coverage = subject.variant.type == BF16::type ? Coverage::boundary : Coverage::every_pattern,
                    .size = all.size(),
                    .concurrency = level == Level::deep ? 1 : 8};
  suite.domain = {.version = cases_version, .seed = options.seed};
  suite.domain.name =
      fmt::format("instance norm {}, {}", subject.variant.backward ? "backward" : "forward", name_of(level));
  if (subject.variant.type == BF16::type) suite.domain.name += ", magnitudes up to 2^56";
  if (!subject.variant.takes_single_elements) suite.domain.name += ", without planes of one element";
  suite.make = make;
  run_suite(suite, subject.target, context, result);
  conclude(findings, options.syntax, result);
  if (!subject.variant.takes_single_elements) {
    result.notes.emplace_back("it refuses planes of one element, so those cases are left out");
  }
}

}  // namespace

TensorCase make_case(Problem problem, const NormSubject& subject, int threads) {
  return launch_of(subject, judge_of_kernel(std::move(problem), subject, threads));
}

const char* suffix_of(const Variant& variant) {
  if (variant.layout == Layout::channels_last) return variant.backward ? "/backward-channels-last" : "/channels-last";
  return variant.backward ? "/backward" : "";
}

Check make_check(const NormSubject& subject) {
  Check check = operation().blank_check(subject.target, subject.name, describe(subject.contract));
  check.run = [subject](RunContext& context, Result& result) { run_built_in_cases(subject, context, result); };
  check.lawful = subject;
  check.cost = [target = subject.target](const RunOptions& options) {
    const Level level = options.level_for(target);
    if (level == Level::deep) return 2.0;
    return level == Level::full ? 0.2 : 0.1;
  };
  return check;
}

Check shape_check_of(const NormSubject& subject, const Shapes& given, bool of_volumes) {
  const TensorOperation& declared = operation_in(subject.variant.layout, of_volumes);
  const auto case_at = [subject, &declared, of_volumes](const CaseRequest& request) {
    const auto extent = [&](std::string_view axis) { return elements_of(declared, {axis}, request.shape); };
    const InstanceNorm norm{.images = extent("images"),
                            .channels = extent("channels"),
                            .depth = of_volumes ? extent("depth") : 1,
                            .height = extent("height"),
                            .width = extent("width")};
    const Recipe recipe =
        request.hard != 0 ? hard_recipe(norm, subject.variant, request.hard, request.seed) : ordinary_recipe(norm);
    Problem problem = make_problem(recipe, subject.variant, request.seed);
    request.edit("input", problem.input);
    request.edit("scale", problem.scale);
    request.edit("bias", problem.bias);
    if (problem.has_backward()) request.edit("grad_output", problem.grad_output);
    return make_case(std::move(problem), subject, request.threads);
  };
  const auto rounds = [&declared](const Extents& shape) {
    return (hard_kinds - 1) / elements_of(declared, {"images", "channels"}, shape) + 1;
  };
  const std::string name =
      of_volumes ? subject.name + (subject.name.find('/') == std::string::npos ? "/volume" : "-volume") : subject.name;
  return shape_check({&declared, subject.target, name, describe(subject.contract), subject.variant.backward,
                      subject.views, case_at, rounds},
                     given);
}

std::vector<Check> checks_of(const std::vector<NormSubject>& subjects, const Settings& settings) {
  std::vector<Check> checks;
  std::vector<Check> of_shapes;
  for (NormSubject subject : subjects) {
    if (!settings.takes_views()) subject.views = Views::none;
    // PyTorch's own kernel faults on a misaligned start, which would end programs that release 0.1.0 ran.
    if (subject.target == Target::cuda && subject.views == Views::strided && !settings.has("views"))
      subject.views = Views::strided_but_aligned;
    const bool is_given = settings.has("shape") || settings.has("shapes");
    if (!is_given) checks.push_back(make_check(subject));
    for (const bool of_volumes : {false, true}) {
      const Shapes given = given_shapes(operation_in(subject.variant.layout, of_volumes), settings,
                                        [&](std::size_t rank) { return (rank == 5) == of_volumes; });
      if (!is_given || !given.empty()) of_shapes.push_back(shape_check_of(subject, given, of_volumes));
    }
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
      findings[0] = review(judge, seen, marks, "", {});
      result.notes = caveats(*judge, seen, marks, context.options.syntax);
    };
    run_given({made}, context, result);
    conclude(findings, context.options.syntax, result);
  };
  return check;
}

}  // namespace halfcheck::verify::instance_norm
