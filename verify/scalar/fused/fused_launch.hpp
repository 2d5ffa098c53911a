#pragma once

#include <cstdint>

#include "verify/run/indexing.hpp"
#include "verify/scalar/tally/input_boxes.hpp"
#include "verify/scalar/tally/input_map.hpp"
#include "verify/scalar/tally/region.hpp"
#include "verify/scalar/tally/verdict.hpp"

// What the host and the fused kernel agree on.
namespace halfcheck::verify {

/// One launch covers at most 2^32 cases, so an index within it fits beside a 32-bit value in one atomic word.
inline constexpr int launch_bits = 32;
inline constexpr std::uint32_t granules_per_launch = 1U << (launch_bits - granule_bits);

/// A Tally in the form that device atomics can fill. All zeros is the empty one. Packed words are described from
/// their high half to their low half, and an offset is the low 32 bits of an index.
// NOLINTBEGIN(modernize-avoid-c-arrays): std::array has no device members
struct DeviceTally {
  using Counter = unsigned long long;  // the type that CUDA's atomics take

  Counter cases;
  Counter mismatches;
  Counter not_finite;
  Counter histogram[histogram_bins];
  Counter by_region[region_count];
  Counter region_digests[max_regions];
  Counter rounding_error;
  Counter worst;                           ///< The bits of the error as a float, plus one; then ~offset.
  Counter witnesses[max_witnesses];        ///< ~offset, the expected result, and the wrong one. Descending.
  Counter resampled[granules_per_launch];  ///< A set bit, then the result.
  unsigned failure_map[map_words];
  unsigned errors[error_bins];                   ///< The bits of floats, which order as they do.
  unsigned boxes[input_boxes][max_operands][2];  ///< The complement of the least pattern, then the greatest.
};
// NOLINTEND(modernize-avoid-c-arrays)

struct FusedLaunch {
  std::uint64_t first = 0;  ///< The first index: a whole number of granules, and the launch ends within its 2^32.
  std::uint32_t granules = 0;
  int region_bits = 0;
  Resample resample;
  const std::uint16_t* patterns = nullptr;     ///< 0, 1, 2 ... 65535, in device memory.
  const std::uint32_t* column_keys = nullptr;  ///< A table, or the compiler would hash them again in every row.
  const float* values = nullptr;               ///< The value of each pattern, in the result's format.
  bool may_use_intervals = false;              ///< The run has proved the conversion on which the interval test rests.
  DeviceTally* tally = nullptr;
};

}  // namespace halfcheck::verify
