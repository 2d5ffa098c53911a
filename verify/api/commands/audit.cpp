#include "verify/api/commands/commands.hpp"
#include "verify/api/run.hpp"
#include "verify/catalogue/catalogue.hpp"

namespace halfcheck::verify {

Report audit_catalogue(const std::vector<std::string>& filters, const RunRequest& run) {
  std::vector<Check> checks = select_checks(filters);
  // A check that the filters chose and the device rules out stays in the report, as skipped.
  for (Check& check : checks) {
    if (run.device.target == Target::cuda && check.target == Target::cpu) check.unavailable = "--device cuda was given";
  }
  return run_checks(checks, run);
}

}  // namespace halfcheck::verify
