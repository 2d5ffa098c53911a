#pragma once

#include <string>

#include "verify/report/exit_status.hpp"

namespace halfcheck::verify {

/// The text that ends a run: a line for each family, whatever did not pass, and the verdict.
std::string summary(const Report& report, ExitStatus status, bool in_colour = false);

}  // namespace halfcheck::verify
