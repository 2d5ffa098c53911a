#pragma once

#include <optional>
#include <string>

#include "verify/report/gates/diff.hpp"

namespace halfcheck::verify {

/// What a report amounts to beside its baseline, if it has one.
struct Outcome {
  ExitStatus status;
  std::string text;     ///< For a terminal.
  std::string changes;  ///< Empty unless the baseline fails it.
};

/// `own` is the status without a baseline, and `postscript` follows the summary.
Outcome outcome_of(const Report& report, ExitStatus own, const std::optional<Difference>& difference,
                   bool in_colour = false, const std::string& postscript = "");

}  // namespace halfcheck::verify
