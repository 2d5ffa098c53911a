#pragma once

#include <functional>
#include <string>

#include "verify/engine/run_context.hpp"
#include "verify/report/report.hpp"

namespace halfcheck::verify {

/// One entry of the catalogue, scalar or tensor.
struct Check {
  std::string id;  ///< OPERATION/TARGET/SUBJECT[/VARIANT]
  std::string family;
  Target target = Target::cpu;
  std::string unavailable{};  ///< Why the subject cannot run here, a missing GPU aside. Empty if it can.

  /// Fills in what is known before the check runs, such as its contract, so that a skipped result has it too.
  std::function<void(Result&)> describe{};
  /// Fills in the rest, with the status. If it throws, the result is an error.
  std::function<void(RunContext&, Result&)> run{};
  /// A rough running time in seconds, for the estimate of the time left.
  std::function<double(const RunOptions&)> cost{};
};

/// Runs a check, and turns whatever goes wrong into its status. It does not throw.
Result run_check(const Check& check, RunContext& context);

/// The result of a check that does not run: `skipped` or `error`.
Result result_without_running(const Check& check, const RunOptions& options, Status status, std::string reason);

}  // namespace halfcheck::verify
