#include "verify/scalar/tally/tally.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <numeric>

namespace halfcheck::verify {

void Tally::add_deviation(Observation observation, const Verdict& verdict, const Signature& signature, Packed input,
                          const Expectation& want) {
  const int bits = signature.operands[0].bits;
  const auto arity = static_cast<int>(signature.arity);
  float& error = errors.at(error_bin(bits, arity, input));
  error = std::max(error, verdict.ulp);
  ++histogram.at(verdict.bin());
  if (verdict.ulp >= 0) consider_worst({verdict.ulp, observation.index});
  if (verdict.accepted) return;
  ++mismatches;
  if (is_wrongly_not_finite(signature.result, observation.got, want.bits)) ++not_finite;
  ++by_region.at(static_cast<std::size_t>(region_of(signature, input, want)));
  const std::uint32_t cell = map_cell(bits, arity, input);
  failure_map.at(cell / 32) |= 1U << (cell % 32);
  Extremes& box = boxes[box_of(signature.operands[0], arity, input)];
  for (std::size_t k = 0; k < signature.arity; ++k)
    box.widen(k, signature.operand(input, k), signature.operand(input, k));
  add_witness(observation);
}

void Tally::add_witness(Observation observation) {
  if (witnesses.size() == max_witnesses && observation.index > witnesses.back().index) return;
  witnesses.insert(std::ranges::upper_bound(witnesses, observation.index, {}, &Observation::index), observation);
  if (witnesses.size() > max_witnesses) witnesses.pop_back();
}

void Tally::keep_other_result(std::uint64_t index, std::uint64_t bits) {
  other_results.emplace(index, bits);
  if (other_results.size() > max_witnesses) other_results.erase(std::prev(other_results.end()));
}

void Tally::consider_worst(WorstCase candidate) {
  if (!worst || candidate.ulp > worst->ulp || (candidate.ulp == worst->ulp && candidate.index < worst->index)) {
    worst = candidate;
  }
}

void Tally::merge(const Tally& other) {
  cases += other.cases;
  mismatches += other.mismatches;
  not_finite += other.not_finite;
  unwritten += other.unwritten;
  overran = overran || other.overran;
  erratic = erratic || other.erratic;
  rounding_error = std::max(rounding_error, other.rounding_error);
  if (other.worst) consider_worst(*other.worst);
  std::ranges::transform(histogram, other.histogram, histogram.begin(), std::plus{});
  std::ranges::transform(by_region, other.by_region, by_region.begin(), std::plus{});
  std::ranges::transform(failure_map, other.failure_map, failure_map.begin(), std::bit_or{});
  std::ranges::transform(errors, other.errors, errors.begin(), std::ranges::max);
  std::ranges::transform(region_digests, other.region_digests, region_digests.begin(), std::plus{});
  std::ranges::transform(by_class, other.by_class, by_class.begin(), [](ClassCount a, ClassCount b) {
    return ClassCount{a.cases + b.cases, a.mismatches + b.mismatches};
  });
  for (const auto& [box, extremes] : other.boxes) {
    for (std::size_t k = 0; k < max_operands; ++k) boxes[box].widen(k, extremes.least.at(k), extremes.most.at(k));
  }
  for (const Observation& witness : other.witnesses) add_witness(witness);
  for (const auto& [index, bits] : other.other_results) keep_other_result(index, bits);
  if (other.resampled.empty()) return;
  resampled.insert(resampled.end(), other.resampled.begin(), other.resampled.end());
  std::ranges::sort(resampled, {}, &Observation::index);
}

std::uint64_t Tally::digest() const {
  return std::accumulate(region_digests.begin(), region_digests.end(), std::uint64_t{0});
}

double Tally::max_ulp() const { return std::max<double>(std::ldexp(rounding_error, -32), worst ? worst->ulp : 0); }

}  // namespace halfcheck::verify
