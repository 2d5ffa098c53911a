#pragma once

#include <string>

#include "tools/cli/terminal.hpp"
#include "verify/report/report.hpp"

namespace halfcheck::cli {

/// The text that ends a run: a line for each family, whatever did not pass, and the verdict.
/// `replay` repeats a run that is not an audit.
std::string summary(const verify::Report& report, const Terminal& terminal, const std::string& replay = "");

}  // namespace halfcheck::cli
