#include "tools/cli/commands.hpp"
#include "tools/cli/run_checks.hpp"

namespace halfcheck::cli {

ExitStatus audit_command(const std::vector<std::string>& filters, const CommonOptions& options,
                         const Terminal& terminal) {
  std::vector<verify::Check> checks = select_checks(filters);
  // A check that the filters chose and --device rules out stays in the report, as skipped.
  if (chosen_target(options) == verify::Target::cuda) {
    for (verify::Check& check : checks) {
      if (check.target == verify::Target::cpu) check.unavailable = "--device cuda was given";
    }
  }
  return run_checks(checks, options, terminal);
}

}  // namespace halfcheck::cli
