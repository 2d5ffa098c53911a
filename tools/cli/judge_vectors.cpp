#include <fmt/format.h>

#include "tools/cli/commands.hpp"
#include "tools/cli/names.hpp"
#include "verify/numbers/text.hpp"
#include "verify/vectors/judge.hpp"

namespace halfcheck::cli {
namespace {

verify::Rules chosen_rules(const verify::Operation& operation, const JudgeOptions& given) {
  verify::Rules rules;
  if (given.has("--rounding")) rules.rounding = choose("rounding", given.text("--rounding"), verify::all_roundings);
  if (rules.rounding != verify::Rounding::nearest_even && operation.family == "round to whole") {
    throw UsageError(
        fmt::format("{} has a rounding of its own; choose among rint, trunc, floor and ceil instead of "
                    "giving --rounding",
                    operation.name));
  }
  rules.flush_subnormals = given.choice("--subnormals", {"keep", "flush"}) == 1;
  if (!given.has("--max-ulp")) return rules;
  rules.max_ulp = given.number("--max-ulp");
  if (rules.max_ulp < 0) throw UsageError("--max-ulp cannot be negative");
  if (!operation.signature.result.is_floating()) {
    throw UsageError(fmt::format("--max-ulp is for floating results, and {} has none", operation.name));
  }
  return rules;
}

}  // namespace

verify::Check judge_vectors(const verify::Operation& operation, const JudgeOptions& given) {
  const verify::Rules rules = chosen_rules(operation, given);
  return verify::check_of_vectors(operation, rules, given.text("--vectors"));
}

}  // namespace halfcheck::cli
