#include "verify/engine/diagnosis.hpp"

#include <algorithm>
#include <optional>

#include <fmt/format.h>

#include "verify/numbers/lane.hpp"
#include "verify/numbers/text.hpp"

namespace halfcheck::verify {
namespace {

std::string rounding_fault(Rounding rounding) {
  switch (rounding) {
    case Rounding::nearest_even: return "rounds to nearest even";
    case Rounding::nearest_away: return "rounds ties away from zero";
    case Rounding::toward_zero: return "truncates toward zero";
    case Rounding::up: return "rounds up";
    case Rounding::down: break;
  }
  return "rounds down";
}

bool fits(const FaultModel& model, const Sweep& what, const std::vector<Observation>& observations) {
  return std::ranges::all_of(observations,
                             [&](Observation seen) { return model.accepts(what.domain.at(seen.index), seen.got); });
}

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
  if (all([&](std::uint64_t got, const Expectation& want) {
        return format.is_nan(want.bits) && !format.is_nan(got);
      })) {
    return "loses NaN";
  }
  if (all([&](std::uint64_t, const Expectation& want) {
        return !format.is_finite(want.bits) && std::isfinite(want.unrounded);
      })) {
    return "mishandles overflow";
  }
  if (all([&](std::uint64_t got, const Expectation& want) {
        return ((got | want.bits) & format.magnitude_mask()) == 0;
      })) {
    return "gives zero the wrong sign";
  }
  return std::nullopt;
}

}  // namespace

bool FaultModel::accepts(Packed input, std::uint64_t result) const {
  return judge(operation->signature.result, rules, result, operation->expect(input, rules)).accepted;
}

std::vector<FaultModel> fault_models(const Operation& operation, const Rules& rules) {
  std::vector<FaultModel> models;
  const auto add = [&](auto change, std::string name) {
    Rules other = rules;
    change(other);
    if (other != rules) models.push_back({&operation, other, std::move(name)});
  };
  for (const Rounding rounding : all_roundings) {
    add([&](Rules& other) { other.rounding = rounding; }, rounding_fault(rounding));
  }
  add([](Rules& other) { other.flush_subnormals = !other.flush_subnormals; },
      rules.flush_subnormals ? "keeps subnormals" : "flushes subnormals to zero");
  add([](Rules& other) { other.via_float = true; }, "rounds twice, by way of float");
  add([](Rules& other) { other.keep_first = true; }, "keeps the first operand on ties and NaN");
  add([](Rules& other) { other.canonical_nan = false; }, "gives a NaN other than the canonical one");

  const std::string& name = operation.name;
  for (const Operation& other : operations()) {
    if (other.signature != operation.signature || other.name == name) continue;
    std::string fault = "computes " + other.name + " instead";
    if (other.name == name + "u") fault = "acts unordered: true when an operand is NaN";
    if (other.name + "u" == name) fault = "acts ordered: false when an operand is NaN";
    models.push_back({&other, rules, std::move(fault)});
  }
  return models;
}

bool follows(const Sweep& what, const Rules& rules, const RunContext& context) {
  return passes({what.operation, rules, what.domain, what.subject}, {0, what.domain.size()}, context);
}

std::string diagnose(const Sweep& what, const Tally& tally, const std::vector<Witness>& witnesses,
                     const RunContext& context) {
  if (tally.overran) return "writes outside its output array";
  if (tally.unwritten != 0) return fmt::format("leaves {} outputs unwritten", tally.unwritten);
  if (std::ranges::any_of(witnesses, &Witness::context_dependent)) {
    return "context-dependent: the same input gives another result when run alone";
  }
  if (const std::optional<std::string> fault = lane_fault(what, tally, context)) return *fault;
  const Range range =
      range_to_confirm(context.options.shard.part_of(what.domain.size()), tally.witnesses.front().index);
  for (const FaultModel& model : fault_models(what.operation, what.rules)) {
    if (fits(model, what, tally.witnesses) && fits(model, what, tally.resampled) &&
        passes({*model.operation, model.rules, what.domain, what.subject}, range, context)) {
      return model.name + (range.size() == tally.cases ? "" : ", going by 2^32 cases around the first witness");
    }
  }
  const std::optional<std::string> fault = special_value_fault(what, tally);
  if (!fault) return "";
  return tally.mismatches == tally.witnesses.size() ? *fault : *fault + ", going by the first witnesses";
}

}  // namespace halfcheck::verify
