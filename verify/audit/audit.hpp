#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string_view>

#include "verify/engine/check.hpp"
#include "verify/report/report.hpp"

namespace halfcheck::verify {

struct Progress {
  std::string_view id;  ///< The check that is running.
  std::size_t checks_done = 0;
  std::size_t checks = 0;
  double fraction = 0;  ///< Of the whole run's estimated work.
};

/// Runs the checks in order, after a canary on each target that they use. Every check gets a result, also after an
/// interrupt.
Report audit(std::span<const Check> checks, RunContext& context,
             const std::function<void(const Progress&)>& on_progress = {});

}  // namespace halfcheck::verify
