#pragma once

#include <map>
#include <string>
#include <vector>

#include "verify/run/request.hpp"
#include "verify/system/terminal.hpp"

namespace halfcheck::cli {

/// What every command that gives a verdict does with its checks: refuses bad options and report paths before any
/// work, runs the checks with progress and Ctrl-C, writes the reports, and prints the summary. `files` are
/// those of the report's environment.
ExitStatus run_checks(const std::vector<verify::Check>& checks, const CommonOptions& options, const Terminal& terminal,
                      const std::map<std::string, std::string>& files = {});

}  // namespace halfcheck::cli
