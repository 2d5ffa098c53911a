#include "verify/scalar/tally/tally_report.hpp"

#include <algorithm>
#include <cmath>

#include "verify/numbers/text.hpp"
#include "verify/numbers/value.hpp"

namespace halfcheck::verify {
namespace {

InputBox box_between(const Signature& signature, const Extremes& extremes) {
  InputBox box(signature.arity);
  for (std::size_t k = 0; k < signature.arity; ++k) {
    const Type type = signature.operands.at(k);
    const PatternClass kind = class_of(type, extremes.least.at(k));
    const auto [low, high] = std::minmax({to_double(type, extremes.least.at(k)), to_double(type, extremes.most.at(k))});
    // A double may have rounded a long integer inwards.
    const auto outwards = [&](double end, double way) {
      return !type.is_floating() && std::abs(end) >= 0x1p53 ? std::nextafter(end, way) : end;
    };
    if (kind != PatternClass::nan) box[k] = {kind, outwards(low, -HUGE_VAL), outwards(high, HUGE_VAL)};
  }
  return box;
}

}  // namespace

void copy_counts(const Tally& tally, const Signature& signature, Result& result) {
  const Type type = signature.result;
  for (const auto& [number, extremes] : tally.boxes) {
    if (!tally.erratic) result.failing_inputs.push_back(box_between(signature, extremes));
  }
  result.cases = tally.cases;
  result.mismatches = tally.mismatches;
  result.not_finite = tally.not_finite;
  result.digest = tally.digest();
  if (std::ranges::any_of(tally.by_class, [](ClassCount count) { return count.cases != 0; })) {
    for (std::size_t i = 0; i < tally.by_class.size(); ++i) {
      const ClassCount count = tally.by_class.at(i);
      result.classes.push_back({std::string(name_of(static_cast<PatternClass>(i))), count.cases, count.mismatches});
    }
  }
  for (std::size_t i = 0; i < region_count; ++i) {
    const std::uint64_t count = tally.by_region.at(i);
    if (count != 0)
      result.regions.push_back({.name = std::string(name_of(static_cast<Region>(i))), .mismatches = count});
  }
  std::ranges::sort(result.regions, {}, &NamedCount::name);
  if (tally.mismatches != 0) result.failure_map.assign(tally.failure_map.begin(), tally.failure_map.end());
  if (std::ranges::max(tally.errors) > 0) result.errors.assign(tally.errors.begin(), tally.errors.end());
  if (!type.is_floating()) return;
  result.max_ulp = tally.max_ulp();
  if (std::ranges::any_of(tally.histogram, [](std::uint64_t count) { return count != 0; })) {
    result.misrounded = {.histogram = {tally.histogram.begin(), tally.histogram.end()}};
  }
  if (tally.worst) result.worst_ulp = tally.worst->ulp;
}

Witness describe_case(const Operation& operation, const Rules& rules, Packed input, Observation seen) {
  const Signature& signature = operation.signature;
  Witness witness{.index = seen.index,
                  .got = show(signature.result, seen.got),
                  .want = show(signature.result, operation.oracle(input, rules).bits)};
  for (std::size_t k = 0; k < signature.arity; ++k) {
    witness.inputs.push_back(show(signature.operands.at(k), signature.operand(input, k)));
  }
  return witness;
}

}  // namespace halfcheck::verify
