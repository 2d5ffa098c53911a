#pragma once

#include <string>
#include <vector>

#include "tools/cli/exit_status.hpp"
#include "tools/cli/terminal.hpp"

namespace halfcheck::cli {

/// The whole `halfcheck` command. `arguments` leaves out the program's name.
ExitStatus run(const std::vector<std::string>& arguments, const Terminal& terminal);

}  // namespace halfcheck::cli
