#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "verify/run/check.hpp"

// Most checks take milliseconds, much of it on one thread, so several run at once. No result depends on the schedule.
namespace halfcheck::verify {

/// The positions of checks that run one after another.
using Job = std::vector<std::size_t>;

/// Jobs that may run side by side. A stage starts when the one before it has ended.
using Stage = std::vector<Job>;

/// Each of the checks at `positions` is in one job.
std::vector<Stage> schedule(std::span<const Check> checks, std::span<const std::size_t> positions,
                            const RunOptions& options);

}  // namespace halfcheck::verify
