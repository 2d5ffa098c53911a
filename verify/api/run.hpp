#pragma once

#include <functional>
#include <span>

#include "verify/run/progress.hpp"
#include "verify/run/check.hpp"
#include "verify/report/report.hpp"

namespace halfcheck::verify {

/// The report of a run, without results.
Report blank_report_of(const RunContext& context);

/// Runs the checks, after a canary on each target that the context does not yet trust. Every check gets a result, in
/// the order given, also after an interrupt.
Report audit(std::span<const Check> checks, RunContext& context,
             const std::function<void(const Progress&)>& on_progress = {});

}  // namespace halfcheck::verify
