#pragma once

#include <string>

#include "tools/cli/exit_status.hpp"
#include "tools/cli/terminal.hpp"
#include "verify/report/report.hpp"

namespace halfcheck::cli {

/// The text that ends a run: a line for each family, whatever did not pass, and the verdict.
std::string summary(const verify::Report& report, ExitStatus status, const Terminal& terminal);

}  // namespace halfcheck::cli
