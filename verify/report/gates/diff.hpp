#pragma once

#include <cstddef>
#include <string>

#include "verify/report/exit_status.hpp"

namespace halfcheck::verify {

struct Difference {
  std::string text{};
  std::string verdict{};  ///< Its last line.
  /// One for each check of either report: it passes if it is the same, fails if not, and is otherwise skipped.
  std::vector<Result> checks{};
  std::size_t same = 0;  ///< Checks that ran on the same inputs and gave the same.
  std::size_t changed = 0;
  std::size_t not_comparable = 0;
  bool is_partial = false;  ///< One of the runs was interrupted.

  /// A comparison of nothing is no proof of no change.
  ExitStatus status() const {
    if (changed + not_comparable != 0) return ExitStatus::failed;
    return same == 0 || is_partial ? ExitStatus::not_done : ExitStatus::ok;
  }
};

/// What changed, timing aside. A changed environment and a new check that passes are shown, but are no change.
Difference diff(const Report& before, const Report& after);

}  // namespace halfcheck::verify
