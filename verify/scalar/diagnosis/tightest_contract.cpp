#include "verify/scalar/diagnosis/tightest_contract.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "verify/scalar/subject/batch_runner.hpp"
#include "verify/system/host_mode.hpp"

namespace halfcheck::verify {
namespace {

/// What one result needs in order to pass.
struct Need {
  Packed bits = 0;
  double operand = 0;
  double ulp = 0;       ///< Infinite where no bound excuses it.
  double spacing = 0;   ///< Of the result's format, there.
  bool is_near = true;  ///< A small bound in ULPs does.
};

std::vector<Need> needs_of(const Sweep& what, const RunContext& context) {
  const Signature& signature = what.operation.signature;
  const HostModeScope mode;
  BatchRunner runner(signature, what.subject, what.domain.size(), context);
  runner.load(what.domain, 0, what.domain.size());
  static_cast<void>(runner.run(first_fill));  // overruns are the sweep's to report
  Rules near = what.rules;
  near.max_ulp = std::max(near.max_ulp, 2.0);
  near.max_abs = 0;
  std::vector<Need> needs;
  for (std::uint64_t i = 0; i < what.domain.size(); ++i) {
    const Expectation want = what.operation.expect(what.domain.at(i), what.rules);
    const Verdict verdict = judge(signature.result, near, load_bits(signature.result, runner.results(), i), want);
    if (verdict.same) continue;
    needs.push_back({what.domain.at(i), to_double(signature.operands[0], what.domain.at(i)),
                     verdict.ulp < 0 ? HUGE_VAL : verdict.ulp,
                     verdict.ulp < 0 ? 0 : std::ldexp(1.0, ulp_exponent(signature.result.format, want.unrounded)),
                     verdict.accepted});
  }
  return needs;
}

/// Nothing if that would leave out an operand from -1 to 1, or mostly operands that are right: it would hide a bug.
std::optional<OperandRange> range_without_faults(const Sweep& what, std::vector<Need> faults) {
  const Signature& signature = what.operation.signature;
  // An error beyond the spacing at 1 is a fault, and no matter of accuracy.
  const double loosest = std::ldexp(1.0, -signature.result.format.fraction_bits);
  std::erase_if(faults, [&](const Need& need) { return need.is_near || need.ulp * need.spacing <= loosest; });
  if (faults.empty()) return what.domain.range();
  const OperandRange given = what.domain.range().is_set ? what.domain.range() : OperandRange{true, -HUGE_VAL, HUGE_VAL};
  OperandRange range = given;
  std::size_t finite_faults = 0;
  for (const Need& fault : faults) {
    if (!std::isfinite(fault.operand)) continue;
    if (std::abs(fault.operand) <= 1) return std::nullopt;
    ++finite_faults;
    const double inner = to_double(signature.operands[0], fault.bits - 1);
    fault.operand < 0 ? range.least = std::max(range.least, inner) : range.most = std::min(range.most, inner);
  }
  const double left_out = count_in_range(signature, given) - count_in_range(signature, range);
  if (left_out > 2 * static_cast<double>(finite_faults) + 2) return std::nullopt;
  if (finite_faults != 0 && std::ranges::none_of(faults, [&](const Need& fault) { return range.holds(fault.operand); }))
    return range;
  return OperandRange{true, std::max(range.least, -DBL_MAX), std::min(range.most, DBL_MAX)};
}

/// Up to two digits, which print as they are.
double rounded_up(double value) {
  const int exponent = static_cast<int>(std::floor(std::log10(value))) - 1;
  return std::strtod(fmt::format("{}e{}", std::floor(value * 1.001 / std::pow(10.0, exponent)) + 1, exponent).c_str(),
                     nullptr);
}

}  // namespace

std::optional<std::string> options_for(const Rules& rules, const OperandRange& range, Syntax syntax) {
  if (rules.via_float) return std::nullopt;
  std::vector<std::string> options;
  if (rules.rounding != Rounding::nearest_even) options.push_back(spell(syntax, "rounding", name_of(rules.rounding)));
  if (rules.max_ulp > 0) options.push_back(spell(syntax, "max_ulp", fmt::format("{}", rules.max_ulp)));
  if (rules.max_abs > 0) options.push_back(spell(syntax, "max_abs", fmt::format("{}", rules.max_abs)));
  if (range.is_set && (range.least == -DBL_MAX || range.most == DBL_MAX))
    options.emplace_back(syntax == Syntax::flags ? "--finite" : "finite=True");
  if (range.is_set && (range.least != -DBL_MAX || range.most != DBL_MAX)) {
    const auto end = [](double value) { return std::abs(value) == DBL_MAX ? 2 * value : value; };
    options.push_back(fmt::format(fmt::runtime(syntax == Syntax::flags ? "--range {} {}" : "range=({}, {})"),
                                  end(range.least), end(range.most)));
  }
  if (rules.flush_subnormals) options.push_back(spell(syntax, "subnormals", "flush"));
  if (rules.saturates) options.push_back(spell(syntax, "overflow", "saturate"));
  if (rules.is_total) options.push_back(spell(syntax, "out_of_range", "saturate"));
  if (rules.keep_first) options.push_back(spell(syntax, "min_max", "first"));
  return options.empty() ? "the default contract" : fmt::format("{}", fmt::join(options, separator(syntax)));
}

std::optional<std::string> tightest_contract(const Sweep& what, const RunContext& context) {
  const Signature& signature = what.operation.signature;
  const Type type = signature.operands[0];
  if (signature.arity != 1 || type.bits > 16 || !type.is_floating() || !signature.result.is_floating() ||
      type.is_small_float() || signature.result.is_small_float())
    return std::nullopt;
  const std::vector<Need> needs = needs_of(what, context);

  const std::optional<OperandRange> found = range_without_faults(what, needs);
  if (!found) return std::nullopt;
  const OperandRange range = *found;

  Rules rules = what.rules;
  rules.max_abs = 0;
  for (const Need& need : needs) {
    if (need.is_near && range.holds(need.operand) && need.ulp > rules.max_ulp)
      rules.max_ulp = (std::floor(need.ulp * 1000) + 1) / 1000;
  }
  for (const Need& need : needs) {
    const double beyond = (need.ulp - std::max(rules.max_ulp, 0.5)) * need.spacing;
    // A wrong sign needs some absolute bound, however small.
    if (!need.is_near && range.holds(need.operand))
      rules.max_abs = std::max(rules.max_abs, rounded_up(std::max(beyond, need.spacing / 1024)));
  }
  const Domain domain = what.domain.only(range);
  const Tally tally = sweep({what.operation, rules, domain, what.subject}, {0, domain.size()}, context);
  if (domain.size() == 0 || tally.cases != domain.size() || !tally.is_clean()) return std::nullopt;
  return options_for(rules, range, context.options.syntax);
}

}  // namespace halfcheck::verify
