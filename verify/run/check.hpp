#pragma once

#include <any>
#include <functional>
#include <string>

#include "verify/report/report.hpp"
#include "verify/run/run_context.hpp"
#include "verify/system/errors.hpp"

namespace halfcheck::verify {

/// One entry of the catalogue, scalar or tensor.
struct Check {
  std::string id;  ///< OPERATION/TARGET/SUBJECT[/VARIANT]
  std::string operation{};
  std::string family;
  Target target = Target::cpu;
  std::string unavailable{};  ///< Why the subject cannot run here, a missing GPU aside. Empty if it can.
  std::string inputs{};       ///< See Result.

  /// Fills in what is known before the check runs, such as its contract, so that a skipped result has it too.
  std::function<void(Result&)> describe{};
  /// Fills in the rest, with the status. If it throws, the result is an error.
  std::function<void(RunContext&, Result&)> run{};
  /// A rough running time in seconds, for the estimate of the time left.
  std::function<double(const RunOptions&)> cost{};
  /// Whether it keeps the whole GPU busy, and the host hardly at all.
  std::function<bool(const RunOptions&)> fills_device{};
  /// Whether `run` takes only its shard's cases. If not, the check goes whole to one shard.
  bool splits = false;
  /// Whether a second kernel can take the place of its reference.
  bool can_compare = true;
  /// Its subject with the contract, for the laws of properties/. One check of each subject has it.
  std::any lawful{};

  /// Replaces the SUBJECT of its id.
  void rename(const std::string& subject);
};

/// Runs a check, and turns whatever goes wrong into its status. It throws only UsageError.
Result run_check(const Check& check, RunContext& context);

/// The result of a check that does not run: `skipped` or `error`.
Result result_without_running(const Check& check, const RunOptions& options, Status status, std::string reason);

/// Ends a result that has its verdict so far. A failure stands, and anything else is an error.
void mark_interrupted(Result& result);

/// Ends a result whose shard did `share` of the check.
void set_coverage(Share share, Shard shard, Result& result);

}  // namespace halfcheck::verify
