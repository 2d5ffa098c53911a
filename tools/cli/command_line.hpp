#pragma once

#include <string>
#include <vector>

#include "verify/system/errors.hpp"
#include "verify/system/terminal.hpp"

namespace halfcheck::cli {

/// The whole `halfcheck` command. `arguments` leaves out the program's name.
verify::ExitStatus run(const std::vector<std::string>& arguments, const verify::Terminal& terminal);

}  // namespace halfcheck::cli
