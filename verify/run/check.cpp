#include "verify/run/check.hpp"

#include <chrono>
#include <utility>

#include "verify/system/host_mode.hpp"

namespace halfcheck::verify {

void Check::rename(const std::string& subject) {
  const std::size_t start = id.find('/', id.find('/') + 1) + 1;
  id.replace(start, id.find('/', start) - start, subject);
}

Result result_without_running(const Check& check, const RunOptions& options, Status status, std::string reason) {
  Result result{.id = check.id,
                .family = check.family,
                .target = check.target,
                .status = status,
                .reason = std::move(reason),
                .domain = {.name = "none"},
                .inputs = check.inputs,
                .level = options.level_for(check.target)};
  if (check.describe) check.describe(result);
  return result;
}

void mark_interrupted(Result& result) {
  if (result.status != Status::fail) result.status = Status::error;
  result.coverage = Coverage::partial;
  result.reason = "interrupted";
}

void set_coverage(Share share, Shard shard, Result& result) {
  result.coverage = shard.is_whole() ? share.coverage : Coverage::partial;
  if (shard.is_whole()) return;
  result.share = share;
  if (share.done != 0) return;
  result.status = Status::skipped;
  result.reason = "left to other shards";
}

Result run_check(const Check& check, RunContext& context) {
  const RunOptions& options = context.options;
  if (check.target == Target::cuda && !context.device.is_ready()) {
    const bool absent = context.device.state == Device::State::absent;
    return result_without_running(check, options, absent ? Status::skipped : Status::error, context.device.problem);
  }
  if (!check.unavailable.empty()) return result_without_running(check, options, Status::skipped, check.unavailable);

  const auto start = std::chrono::steady_clock::now();
  Result result = result_without_running(check, options, Status::error, "");
  try {
    const HostModeScope mode;
    check.run(context, result);
    const bool others_may_judge = result.share && result.unjudged != 0;
    if (result.cases == 0 && !others_may_judge && (result.status == Status::pass || result.status == Status::waived)) {
      throw std::logic_error("no case was checked");
    }
  } catch (const UsageError&) {
    throw;
  } catch (const std::exception& error) {
    result.share.reset();
    result.status = Status::error;
    result.coverage = Coverage::partial;
    result.reason = error.what();
  }
  result.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return result;
}

}  // namespace halfcheck::verify
