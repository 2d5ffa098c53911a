#include "verify/audit/audit.hpp"

#include <chrono>
#include <map>
#include <optional>
#include <vector>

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

/// Which checks this shard runs. Those that cannot be split are dealt out in turn, each target's by themselves.
/// Stored shards must merge with later ones, so the deal can never change.
std::vector<bool> deal(std::span<const Check> checks, Shard shard) {
  std::map<Target, std::uint32_t> dealt;
  std::vector<bool> ours;
  for (const Check& check : checks) ours.push_back(check.splits || dealt[check.target]++ % shard.count == shard.index);
  return ours;
}

Result run_share(const Check& check, bool is_ours, RunContext& context) {
  if (check.splits || !can_run(check, context)) return run_check(check, context);
  Result result =
      is_ours ? run_check(check, context) : result_without_running(check, context.options, Status::skipped, "");
  if (result.status != Status::error)
    set_coverage({is_ours ? 1U : 0U, 1, result.coverage}, context.options.shard, result);
  return result;
}

}  // namespace

Report audit(std::span<const Check> checks, RunContext& context,
             const std::function<void(const Progress&)>& on_progress) {
  const auto start = std::chrono::steady_clock::now();
  Report report{.environment = describe_environment(context.device, context.options.isa),
                .seed = context.options.seed,
                .device = context.device.is_ready() ? "cuda:" + std::to_string(context.device.ordinal) : "cpu",
                .host_reference = context.options.host_reference};
  const Shard shard = context.options.shard;
  if (!shard.is_whole()) report.shards = {shard.count, {shard.index}};
  const std::vector<bool> ours = deal(checks, shard);
  const auto cost_at = [&](std::size_t i) { return ours[i] ? cost_of(checks[i], context) : 0; };
  double total_cost = 1e-9;
  for (std::size_t i = 0; i < checks.size(); ++i) total_cost += cost_at(i);

  std::map<Target, std::optional<std::string>> problems;
  const auto problem_of = [&](Target target) -> const std::optional<std::string>& {
    if (!problems.contains(target)) problems[target] = canary_problem(target, context);
    return problems[target];
  };

  double cost_done = 0;
  for (std::size_t i = 0; i < checks.size(); ++i) {
    const Check& check = checks[i];
    const double cost = cost_at(i);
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
      report.results.push_back(run_share(check, ours[i], context));
    }
    cost_done += cost;
  }
  context.progress = nullptr;
  report.partial = context.is_interrupted();
  report.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return report;
}

}  // namespace halfcheck::verify
