#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "verify/run/indexing.hpp"
#include "verify/scalar/tally/input_boxes.hpp"
#include "verify/scalar/tally/input_map.hpp"
#include "verify/scalar/tally/region.hpp"
#include "verify/scalar/tally/verdict.hpp"

namespace halfcheck::verify {

/// What a subject gave for one case.
struct Observation {
  std::uint64_t index = 0;
  std::uint64_t got = 0;
  friend bool operator==(const Observation&, const Observation&) = default;
};

struct WorstCase {
  float ulp = 0;
  std::uint64_t index = 0;
  friend bool operator==(const WorstCase&, const WorstCase&) = default;
};

struct ClassCount {
  std::uint64_t cases = 0;
  std::uint64_t mismatches = 0;
  friend bool operator==(const ClassCount&, const ClassCount&) = default;
};

/// The least and the greatest pattern of each operand.
struct Extremes {
  std::array<std::uint64_t, max_operands> least{UINT64_MAX, UINT64_MAX, UINT64_MAX};
  std::array<std::uint64_t, max_operands> most{};

  void widen(std::size_t operand, std::uint64_t low, std::uint64_t high) {
    least.at(operand) = std::min(least.at(operand), low);
    most.at(operand) = std::max(most.at(operand), high);
  }
  friend bool operator==(const Extremes&, const Extremes&) = default;
};

constexpr bool counts_by_class(const Signature& signature) {
  return signature.arity == 1 && signature.operands[0].is_floating() && signature.input_bits() == 16;
}

/// What a sweep found. Its size is bounded, and merging gives the same tally in any order or grouping.
struct Tally {
  std::uint64_t cases = 0;
  std::uint64_t mismatches = 0;
  std::uint64_t not_finite = 0;  ///< Mismatches that are wrongly NaN or infinite.
  std::uint64_t unwritten = 0;   ///< Outputs that the subject left as it found them. Each is also a mismatch.
  bool overran = false;          ///< The subject wrote to a guard zone.
  bool erratic = false;          ///< It did that, or gave two results for one case, but only in a large batch.

  std::uint32_t rounding_error = 0;  ///< The largest among results that are the expected one, in 2^-32 ULP.
  std::optional<WorstCase> worst;    ///< Among the others, and among those too if by_class is kept.
  std::array<std::uint64_t, histogram_bins> histogram{};
  std::array<ClassCount, 5> by_class{};                 ///< By PatternClass, for an operation on a single 16-bit float.
  std::array<std::uint64_t, region_count> by_region{};  ///< Mismatches.
  std::array<std::uint64_t, max_regions> region_digests{};
  std::array<std::uint32_t, map_words> failure_map{};
  std::array<float, error_bins> errors{};  ///< The largest in each bin, among results that are not the expected one.
  std::map<std::size_t, Extremes> boxes;   ///< Of the mismatches, by box_of().

  std::vector<Observation> witnesses;                    ///< The mismatches of lowest index, in order.
  std::vector<Observation> resampled;                    ///< The cases that Resample chose, in order.
  std::map<std::uint64_t, std::uint64_t> other_results;  ///< In an equivalence, for the index of each witness.

  /// Counts what `verdict` says about a result that is not the expected one.
  void add_deviation(Observation observation, const Verdict& verdict, const Signature& signature, Packed input,
                     const Expectation& want);
  void add_witness(Observation observation);
  void keep_other_result(std::uint64_t index, std::uint64_t bits);
  void consider_worst(WorstCase candidate);
  void merge(const Tally& other);

  std::uint64_t digest() const;
  double max_ulp() const;
  std::uint64_t mismatches_in(Region region) const { return by_region.at(static_cast<std::size_t>(region)); }
  bool is_clean() const { return mismatches == 0 && !overran && !erratic; }

  friend bool operator==(const Tally&, const Tally&) = default;
};

}  // namespace halfcheck::verify
