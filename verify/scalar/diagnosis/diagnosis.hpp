#pragma once

#include <string>
#include <vector>

#include "verify/report/report.hpp"
#include "verify/scalar/sweep/sweep.hpp"

// Why a scalar subject fails.
namespace halfcheck::verify {

struct Diagnosis {
  std::string cause{};
  std::vector<std::string> notes{};  ///< Whether the cause explains every mismatch, and under what the subject passes.
};

/// Whether the subject is right on the whole domain under other rules.
bool follows(const Sweep& what, const Rules& rules, const RunContext& context);

/// Names the fault. A model of the subject is named only after a sweep has shown that it gives every result;
/// otherwise the text says what it goes by, or that nothing fits.
Diagnosis diagnose(const Sweep& what, const Tally& tally, const std::vector<Witness>& witnesses,
                   const RunContext& context);

/// Runs a subject that has passed on a spread of its domain once more, and describes a result that is now wrong.
std::optional<std::string> wrong_when_run_again(const Sweep& what, const RunContext& context);

/// Runs a host subject on a spread of its domain in each unusual floating-point mode, and describes those that
/// change a result.
std::vector<std::string> host_mode_dependences(const Sweep& what, const RunContext& context);

}  // namespace halfcheck::verify
