#include <algorithm>

#include "tools/cli/commands.hpp"
#include "verify/catalogue/filters.hpp"
#include "tools/cli/run_checks.hpp"
#include "verify/scalar/operation/operation.hpp"

namespace halfcheck::cli {
namespace {

/// A filter names an FMA if it matches nothing else, so that one such as '*/cuda/*' does not ask for hours of work.
std::vector<std::string> named_fmas(const std::vector<std::string>& filters) {
  const auto takes_triples = [](const verify::Check& check) {
    const verify::Operation* operation = verify::find_operation(check.id.substr(0, check.id.find('/')));
    return operation != nullptr && operation->signature.arity == 3;
  };
  std::vector<std::string> ids;
  for (const std::string& filter : filters) {
    const std::vector<verify::Check> matched = select_checks({filter});
    if (!std::ranges::all_of(matched, takes_triples)) continue;
    for (const verify::Check& check : matched) ids.push_back(check.id);
  }
  return ids;
}

}  // namespace

ExitStatus audit_command(CommonOptions options, const Terminal& terminal) {
  options.all_triples = named_fmas(options.filters);
  std::vector<verify::Check> checks = select_checks(options.filters);
  // A check that the filters chose and --device rules out stays in the report, as skipped.
  if (chosen_target(options) == verify::Target::cuda) {
    for (verify::Check& check : checks) {
      if (check.target == verify::Target::cpu) check.unavailable = "--device cuda was given";
    }
  }
  return run_checks(checks, options, terminal);
}

}  // namespace halfcheck::cli
