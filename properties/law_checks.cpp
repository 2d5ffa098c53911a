#include "properties/checks/law_checks.hpp"

#include <sstream>

#include "properties/instance_norm_laws.hpp"
#include "properties/roi_pool_laws.hpp"
#include "properties/scalar_laws.hpp"

namespace halfcheck::properties {
namespace {

using verify::Check;

constexpr int cases_of_a_law = 200;

/// They refer to both arguments.
std::vector<Law> laws_of(const std::any& lawful, const verify::RunContext& context) {
  if (const auto* scalar = std::any_cast<verify::ScalarCheck>(&lawful)) {
    const verify::Contract& contract = scalar->contract;
    if (contract.range.is_set || contract.rules.max_abs != 0) return {};
    return scalar_laws(*scalar->operation, contract.rules, function_of(*scalar, context));
  }
  if (const auto* kernel = std::any_cast<verify::roi_pool::Kernel>(&lawful)) return roi_pool_laws({*kernel, &context});
  if (const auto* norm = std::any_cast<verify::instance_norm::NormSubject>(&lawful))
    return instance_norm_laws(*norm, context);
  return {};
}

/// A case is a law, and a mismatch a broken one.
void try_laws(const std::vector<Law>& laws, const verify::RunContext& context, verify::Result& result) {
  result.domain = {.name = "laws, on " + std::to_string(cases_of_a_law) + " generated inputs each",
                   .seed = context.options.seed};
  for (const Law& law : laws) {
    const Outcome outcome = check({law}, cases_of_a_law, context.options.seed);
    if (context.is_interrupted()) return mark_interrupted(result);
    ++result.cases;
    if (outcome.passed()) continue;
    result.diagnosis += (result.mismatches++ == 0 ? "breaks the law that " : "; and that ") + law.name;
    std::istringstream lines(outcome.summary());
    for (std::string line; std::getline(lines, line) && !line.starts_with("Replay with") && result.mismatches == 1;) {
      if (!line.empty() && line.find("_laws.cpp:") == std::string::npos) result.notes.push_back(line);
    }
  }
  result.status = result.mismatches == 0 ? verify::Status::pass : verify::Status::fail;
  result.coverage = verify::Coverage::sampled;
}

}  // namespace

void add_law_checks(std::vector<Check>& checks) {
  std::vector<Check> added;
  for (const Check& check : checks) {
    if (laws_of(check.lawful, {}).empty()) continue;
    added.push_back({.id = check.id + (std::ranges::count(check.id, '/') == 2 ? "/laws" : "-laws"),
                     .operation = check.operation,
                     .family = "laws",
                     .target = check.target,
                     .unavailable = check.unavailable,
                     .describe = check.describe,
                     .run = [lawful = check.lawful](verify::RunContext& context, verify::Result& result) {
                       try_laws(laws_of(lawful, context), context, result);
                     }});
  }
  if (added.empty())
    throw verify::UsageError(
        "no law follows from this operation and contract, or runs at given shapes; docs/properties.md lists them");
  checks.insert(checks.end(), added.begin(), added.end());
}

}  // namespace halfcheck::properties
