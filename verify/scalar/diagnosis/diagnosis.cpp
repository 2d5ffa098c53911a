#include "verify/scalar/diagnosis/diagnosis.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "verify/numbers/text.hpp"
#include "verify/scalar/diagnosis/fault_search.hpp"
#include "verify/scalar/diagnosis/tightest_contract.hpp"
#include "verify/scalar/subject/lane.hpp"

namespace halfcheck::verify {
namespace {

bool passes(const Sweep& what, Range range, const RunContext& context) {
  const Tally tally = sweep(what, range, context);
  return tally.is_clean() && tally.cases == range.size();
}

/// Where a model must hold: on the shard's cases, but on no more than 2^32, since it is not the kernel's fast path.
Range range_to_confirm(Range swept, std::uint64_t witness) {
  constexpr std::uint64_t block = std::uint64_t{1} << 32;
  if (swept.size() <= block) return swept;
  const std::uint64_t first = std::clamp(witness / block * block, swept.first, swept.end - block);
  return {first, first + block};
}

/// The operands that stand in the other lane.
Packed neighbours_of(const Signature& signature, Packed input) {
  Packed others = 0;
  for (std::size_t k = 0; k < signature.arity; ++k) {
    others |= (neighbour_of(signature.operand(input, k), k) & signature.operands.at(k).mask()) << signature.shift(k);
  }
  return others;
}

std::optional<std::string> lane_fault(const Sweep& what, const Tally& tally, const RunContext& context) {
  if (!what.subject.run_beside_others) return std::nullopt;
  const Operation& operation = what.operation;
  const auto is_the_other_lanes = [&](Observation seen) {
    const Packed others = neighbours_of(operation.signature, what.domain.at(seen.index));
    return judge(operation.signature.result, what.rules, seen.got, operation.expect(others, what.rules)).accepted;
  };
  if (std::ranges::all_of(tally.witnesses, is_the_other_lanes) &&
      std::ranges::all_of(tally.resampled, is_the_other_lanes)) {
    return "gives the other lane's result: the lanes are swapped, or one is copied";
  }
  const Subject beside_others{.target = what.subject.target, .run = what.subject.run_beside_others};
  const auto changes = [&](Observation seen) {
    return run_alone(operation, beside_others, what.domain.at(seen.index), context) != seen.got;
  };
  if (std::ranges::any_of(tally.witnesses, changes)) return "one lane leaks into the other";
  return std::nullopt;
}

/// A fault of special values that all the witnesses share.
std::optional<std::string> special_value_fault(const Sweep& what, const Tally& tally) {
  const Type type = what.operation.signature.result;
  const auto all = [&](auto predicate) {
    return std::ranges::all_of(tally.witnesses, [&](Observation seen) {
      return predicate(seen.got, what.operation.expect(what.domain.at(seen.index), what.rules));
    });
  };
  if (type.kind == Type::Kind::boolean) {
    if (all([](std::uint64_t got, const Expectation&) { return got > 1; }))
      return "gives a mask or a number, not 0 or 1";
  }
  if (!type.is_floating()) return std::nullopt;
  const Format format = type.format;
  if (all([&](std::uint64_t got, const Expectation&) { return got > type.mask(); }))
    return fmt::format("sets bits above the {} of the format", type.bits);
  if (all([&](std::uint64_t got, const Expectation& want) {
        return is_of_no_number(type, want) && !format.is_nan(got);
      })) {
    return "loses NaN";
  }
  if (all([&](std::uint64_t, const Expectation& want) {
        return !format.is_finite(want.bits) && std::isfinite(want.unrounded);
      })) {
    return "mishandles overflow";
  }
  if (all([&](std::uint64_t got, const Expectation& want) {
        return ((got | want.bits) & format.magnitude_mask()) == 0 && got <= type.mask() && format.is_finite(got);
      })) {
    return "gives zero the wrong sign";
  }
  return std::nullopt;
}

/// What the subject passes on its whole domain, as a sweep has shown.
std::optional<std::string> passed_contract(const Sweep& what, const Fit& fit, const RunContext& context) {
  if (fit.model.quirks != Quirks{} || fit.lost_nans() != 0) return std::nullopt;
  Rules rules = fit.model.rules;
  if (!fit.tally.is_clean()) {
    constexpr double loosest = 1024;
    if (fit.tally.histogram.back() != 0 || fit.tally.max_ulp() > loosest) return std::nullopt;
    rules.max_ulp = (std::floor(fit.tally.max_ulp() * 1000) + 1) / 1000;
    if (!follows({*fit.model.operation, rules, what.domain, what.subject}, rules, context)) return std::nullopt;
  }
  const std::optional<std::string> options = options_for(rules, what.domain.range(), context.options.syntax);
  if (!options) return std::nullopt;
  return fmt::format("it would pass {}with {}",
                     fit.model.is_another_operation ? "as " + fit.model.operation->name + ", " : "", *options);
}

/// Another operation shares many results with any subject, so it must come much closer. An overflow has shown itself
/// by where it sets in, however many results are merely inexact.
bool is_worth_naming(const Fit& fit, const Tally& tally) {
  return fit.model.quirks.overflow || (fit.model.is_another_operation ? 64 : 2) * fit.unexplained() <= tally.mismatches;
}

/// No bound excuses it, and a range would only hide it.
bool is_beyond_bounds(const Quirks& quirks) {
  return quirks.saturation != Quirks::Saturation::none || quirks.limit ||
         (quirks.overflow && quirks.overflow->outcome != Overflow::Outcome::zero);
}

std::string cause_of(const Sweep& what, const Tally& tally, const Fit& fit) {
  FaultModel named = fit.model;
  if (fit.lost_nans() != 0) named.departures.emplace_back("loses NaN");
  if (fit.unexplained() == 0) return named.name();
  if (is_worth_naming(fit, tally)) {
    return fmt::format("{}, but that leaves {} cases unexplained", named.name(), fit.unexplained());
  }
  const std::optional<std::string> fault = special_value_fault(what, tally);
  if (!fault) return "no known fault fits";
  return tally.mismatches == tally.witnesses.size() ? *fault : *fault + ", going by the first witnesses";
}

Diagnosis by_models(const Sweep& what, const Tally& tally, const RunContext& context) {
  const Range range =
      range_to_confirm(context.options.shard.part_of(what.domain.size()), tally.witnesses.front().index);
  if (range.size() != tally.cases) {
    const Tally part = sweep(what, range, context);
    return {cause_of(what, part, best_fit(what, range, part, context)) +
            ", going by 2^32 cases around the first witness"};
  }
  Fit fit = best_fit(what, range, tally, context);
  Diagnosis diagnosis{cause_of(what, tally, fit)};
  if (range.size() != what.domain.size()) return diagnosis;
  if (fit.unexplained() == 0) diagnosis.notes.emplace_back("that explains every mismatch");
  const bool is_unexplained = fit.unexplained() != 0;
  // A function that is computed in float is as good as most can be, and a bound is the way to state that.
  const bool is_in_float = fit.model.rules.via_float && what.operation.kind == OperationKind::math_function;
  if (!is_worth_naming(fit, tally)) {
    fit = {{&what.operation, what.rules}, tally};
  } else if (is_beyond_bounds(fit.model.quirks)) {
    return diagnosis;
  } else if (is_in_float) {
    fit.model.rules.via_float = false;
    fit.model.quirks.narrows_a_double = nullptr;
    fit.tally = sweep({what.operation, fit.model.rules, what.domain, what.subject}, range, context);
  }
  std::optional<std::string> passed = passed_contract(what, fit, context);
  // A bound of many ULPs would admit far more than an absolute one near zero.
  if (is_unexplained && (!passed || fit.tally.max_ulp() > 16)) {
    if (const auto options = tightest_contract(what, context)) passed = "it would pass with " + *options;
  }
  if (passed) diagnosis.notes.push_back(*passed);
  return diagnosis;
}

std::string difference_of(const Sweep& what, const Tally& tally) {
  const Type type = what.operation.signature.result;
  const auto gave_nan = [&](Observation seen) { return type.format.is_nan(seen.got); };
  const bool only_nans =
      tally.mismatches_in(Region::nan_result) == tally.mismatches && std::ranges::all_of(tally.witnesses, gave_nan);
  return only_nans ? "the two differ only where the other gives NaN; in the witnesses, only in its bits"
                   : "the two differ";
}

}  // namespace

bool follows(const Sweep& what, const Rules& rules, const RunContext& context) {
  return passes({what.operation, rules, what.domain, what.subject}, {0, what.domain.size()}, context);
}

Diagnosis diagnose(const Sweep& what, const Tally& tally, const std::vector<Witness>& witnesses,
                   const RunContext& context) {
  if (tally.overran) return {"writes outside its output array"};
  if (tally.erratic) return {"in a batch of millions it leaves outputs unwritten, overruns, or does not repeat itself"};
  if (tally.unwritten != 0)
    return {fmt::format("leaves {} output{} unwritten", tally.unwritten, tally.unwritten == 1 ? "" : "s")};
  if (std::ranges::any_of(witnesses, &Witness::context_dependent)) {
    return {"context-dependent: the same input gives another result when run alone"};
  }
  if (what.operation.is_another_subject()) return {difference_of(what, tally)};
  if (const std::optional<std::string> fault = lane_fault(what, tally, context)) return {*fault};
  return by_models(what, tally, context);
}

}  // namespace halfcheck::verify
