#include "tools/cli/commands.hpp"
#include "verify/catalogue/filters.hpp"

namespace halfcheck::cli {

ExitStatus list_command(const std::vector<std::string>& filters, const Terminal& terminal) {
  for (const verify::Check& check : select_checks(filters)) *terminal.out << check.id << '\n';
  return ExitStatus::ok;
}

}  // namespace halfcheck::cli
