#pragma once

#include <vector>

#include "tools/cli/options.hpp"
#include "tools/cli/terminal.hpp"

namespace halfcheck::cli {

/// What every command that gives a verdict does with its checks: refuses bad options and report paths before any
/// work, runs the checks with progress and Ctrl-C, writes the reports, and prints the summary.
ExitStatus run_checks(const std::vector<verify::Check>& checks, const CommonOptions& options, const Terminal& terminal);

}  // namespace halfcheck::cli
