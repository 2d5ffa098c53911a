#include "verify/audit/audit.hpp"

#include <chrono>
#include <map>
#include <optional>

#include "verify/audit/canary.hpp"
#include "verify/report/environment.hpp"

namespace halfcheck::verify {
namespace {

bool can_run(const Check& check, const RunContext& context) {
  return check.unavailable.empty() && (check.target == Target::cpu || context.device.is_ready());
}

double cost_of(const Check& check, const RunContext& context) {
  return can_run(check, context) && check.cost ? check.cost(context.options) : 0;
}

}  // namespace

Report audit(std::span<const Check> checks, RunContext& context,
             const std::function<void(const Progress&)>& on_progress) {
  const auto start = std::chrono::steady_clock::now();
  Report report{.environment = describe_environment(context.device, context.options.isa),
                .seed = context.options.seed,
                .device = context.device.is_ready() ? "cuda:" + std::to_string(context.device.ordinal) : "cpu",
                .host_reference = context.options.host_reference};
  double total_cost = 1e-9;
  for (const Check& check : checks) total_cost += cost_of(check, context);

  std::map<Target, std::optional<std::string>> problems;
  const auto problem_of = [&](Target target) -> const std::optional<std::string>& {
    if (!problems.contains(target)) problems[target] = canary_problem(target, context);
    return problems[target];
  };

  double cost_done = 0;
  for (const Check& check : checks) {
    const double cost = cost_of(check, context);
    context.progress = [&](double fraction) {
      if (on_progress)
        on_progress({check.id, report.results.size(), checks.size(), (cost_done + fraction * cost) / total_cost});
    };
    context.progress(0);
    const bool runs = can_run(check, context);
    const std::optional<std::string> problem = runs ? problem_of(check.target) : std::nullopt;
    if (runs && context.is_interrupted()) {
      report.results.push_back(result_without_running(check, context.options, Status::skipped, "interrupted"));
    } else if (problem) {
      report.results.push_back(result_without_running(check, context.options, Status::error, *problem));
    } else {
      report.results.push_back(run_check(check, context));
    }
    cost_done += cost;
  }
  context.progress = nullptr;
  report.partial = context.is_interrupted();
  report.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return report;
}

}  // namespace halfcheck::verify
