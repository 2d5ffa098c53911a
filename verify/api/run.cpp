#include "verify/api/run.hpp"

#include <algorithm>
#include <chrono>
#include <future>
#include <map>
#include <optional>
#include <vector>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "verify/run/environment.hpp"
#include "verify/run/schedule.hpp"
#include "verify/scalar/check/canary.hpp"
#include "verify/system/parallel.hpp"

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

/// Calls `run` for each check of the stage. Up to six lanes take its jobs in turn, each with a share of the threads.
/// More would gain little, since they queue in the CUDA driver, and each holds a list of inputs in memory.
void run_stage(const Stage& stage, const RunContext& context,
               const std::function<void(std::size_t, RunContext&)>& run) {
  const int threads = context.options.threads;
  const auto lanes = static_cast<int>(std::clamp<std::size_t>(stage.size(), 1, std::min(threads, 6)));
  WorkQueue jobs(stage.size());
  const auto run_lane = [&](int lane) {
    RunContext own{
        .options = context.options, .device = context.device, .interrupt = context.interrupt, .watch = context.watch};
    own.options.threads = (threads + lane) / lanes;
    if (lane == 0) own.fused = context.fused;
    for (std::uint64_t job = 0; jobs.take(job);) {
      for (const std::size_t position : stage[job]) run(position, own);
    }
  };
  // Not an OpenMP team: the teams nested in one would start new threads for every sweep.
  std::vector<std::future<void>> others;
  for (int lane = 1; lane < lanes; ++lane) others.push_back(std::async(std::launch::async, run_lane, lane));
  run_lane(0);
  for (std::future<void>& other : others) other.get();
#ifdef __GLIBC__
  if (lanes > 1) malloc_trim(0);  // or each lane's arena would keep the most that it ever held
#endif
}

}  // namespace

Report blank_report_of(const RunContext& context) {
  Report report{.environment = describe_environment(context.device, context.options.isa),
                .seed = context.options.seed,
                .device = context.device.is_ready() ? "cuda:" + std::to_string(context.device.ordinal) : "cpu",
                .host_reference = context.options.host_reference};
  const Shard shard = context.options.shard;
  if (!shard.is_whole()) report.shards = {shard.count, {shard.index}};
  return report;
}

Report audit(std::span<const Check> checks, RunContext& context,
             const std::function<void(const Progress&)>& on_progress) {
  const auto start = std::chrono::steady_clock::now();
  Report report = blank_report_of(context);
  const std::vector<bool> ours = deal(checks, context.options.shard);
  std::vector<double> costs;
  costs.reserve(checks.size());
  for (std::size_t i = 0; i < checks.size(); ++i) costs.push_back(ours[i] ? cost_of(checks[i], context) : 0);
  ProgressMeter meter(std::move(costs), on_progress);

  report.results.resize(checks.size());
  const auto run = [&](std::size_t i, RunContext& lane) {
    const Check& check = checks[i];
    lane.progress = [&, i](double fraction) { meter.advance(i, check.id, fraction); };
    lane.progress(0);
    report.results[i] = can_run(check, lane) && lane.is_interrupted()
                            ? result_without_running(check, lane.options, Status::skipped, "interrupted")
                            : run_share(check, ours[i], lane);
    lane.progress = nullptr;
    meter.finish(i);
  };

  std::map<Target, std::optional<std::string>> problems;
  std::vector<std::size_t> to_run;
  for (std::size_t i = 0; i < checks.size(); ++i) {
    const Check& check = checks[i];
    if (!can_run(check, context)) {
      run(i, context);
      continue;
    }
    if (!problems.contains(check.target) && std::ranges::count(context.trusted, check.target) == 0) {
      problems[check.target] = canary_problem(check.target, context);
      if (!problems[check.target]) context.trusted.push_back(check.target);
    }
    if (const std::optional<std::string>& problem = problems[check.target]; problem && !context.is_interrupted()) {
      report.results[i] = result_without_running(check, context.options, Status::error, *problem);
      meter.finish(i);
    } else {
      to_run.push_back(i);
    }
  }
  for (const Stage& stage : schedule(checks, to_run, context.options)) run_stage(stage, context, run);
  report.partial = context.is_interrupted();
  report.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return report;
}

Report run_checks(std::span<const Check> checks, const RunRequest& request) {
  request.on_start();
  RunContext context = request.context();
  if (std::ranges::count(checks, Target::cuda, &Check::target) != 0) context.device = request.device.find();
  return audit(checks, context, request.on_progress);
}

}  // namespace halfcheck::verify
