#pragma once

#include <string>

#include "verify/report/exit_status.hpp"

namespace halfcheck::verify {

/// One indented line.
std::string witness_text(const Witness& witness);

/// For a POSIX shell.
std::string shell_command(const Invocation& invocation);

/// That which repeats one result. Empty for a run that no command made.
std::string replay_command(const Report& report, const Result& result);

/// "PASS: 3 passed in 0.1 s.", with its line end.
std::string verdict_line(const Report& report, ExitStatus status, bool in_colour = false);

/// The text that ends a run: a line for each family, whatever did not pass, and the verdict.
std::string summary(const Report& report, ExitStatus status, bool in_colour = false);

}  // namespace halfcheck::verify
