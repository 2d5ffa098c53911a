#pragma once

#include <functional>
#include <span>

#include "verify/report/report.hpp"
#include "verify/run/check.hpp"
#include "verify/run/request.hpp"

namespace halfcheck::verify {

/// Runs the checks, after a canary on each target that the context does not yet trust. Every check gets a result, in
/// the order given, also after an interrupt.
Report audit(std::span<const Check> checks, RunContext& context,
             const std::function<void(const Progress&)>& on_progress = {});

/// The same, on the device that the request chooses.
Report run_checks(std::span<const Check> checks, const RunRequest& request);

/// The report of a run, without results.
Report blank_report_of(const RunContext& context);

}  // namespace halfcheck::verify
