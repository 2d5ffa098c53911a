#include "verify/run/schedule.hpp"

#include <algorithm>
#include <utility>

namespace halfcheck::verify {
namespace {

/// A check this long keeps all threads busy by itself, and would otherwise end a stage alone on a share of them.
constexpr double long_seconds = 0.75;

/// The checks of an operation share a job. Scalar ones share a list of inputs that takes a sort to build, and several
/// tensor checks at once would take too much memory. But in an audit those go singly, or one lane would end it alone.
void add_to(Stage& stage, std::span<const Check> checks, std::size_t position) {
  const bool is_same = !stage.empty() && checks[stage.back().back()].operation == checks[position].operation;
  if (!is_same || (checks.size() > 64 && !checks[position].splits)) stage.emplace_back();
  stage.back().push_back(position);
}

}  // namespace

std::vector<Stage> schedule(std::span<const Check> checks, std::span<const std::size_t> positions,
                            const RunOptions& options) {
  Job filling_the_device;
  Stage on_host;
  Stage on_device;
  Job long_checks;
  for (const std::size_t position : positions) {
    const Check& check = checks[position];
    if (check.cost && check.cost(options) >= long_seconds) {
      long_checks.push_back(position);
    } else if (check.fills_device && check.fills_device(options)) {
      filling_the_device.push_back(position);
    } else {
      add_to(check.target == Target::cpu ? on_host : on_device, checks, position);
    }
  }
  // The jobs of tensor checks are the longest, so they start first.
  for (Stage* stage : {&on_host, &on_device}) {
    std::ranges::stable_partition(*stage, [&](const Job& job) { return !checks[job.front()].splits; });
  }
  // A small kernel waits until a large one has ended, so the large ones run beside the host's checks instead.
  if (!filling_the_device.empty()) on_host.insert(on_host.begin(), std::move(filling_the_device));
  return {std::move(on_host), std::move(on_device), {std::move(long_checks)}};
}

}  // namespace halfcheck::verify
