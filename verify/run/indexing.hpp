#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "verify/numbers/seeded.hpp"
#include "verify/report/limits.hpp"
#include "verify/run/digest.hpp"

// How the indices of a domain are divided. Each division depends on the size of the domain alone, never on the
// threads, batches or target of a run.
namespace halfcheck::verify {

/// The indices from `first` up to, but not including, `end`.
struct Range {
  std::uint64_t first = 0;
  std::uint64_t end = 0;
  constexpr std::uint64_t size() const { return end - first; }
};

/// The unit in which domains of 2^32 cases or more are cut into shards and given to device blocks.
inline constexpr int granule_bits = 22;
inline constexpr std::uint64_t granule = std::uint64_t{1} << granule_bits;

constexpr int ceil_log2(std::uint64_t size) { return size <= 1 ? 0 : static_cast<int>(std::bit_width(size - 1)); }

/// Region digests cover 2^region_bits(size) indices each.
constexpr int region_bits(std::uint64_t size) {
  return std::max(ceil_log2(size) - ceil_log2(max_regions), digest_column_bits);
}

/// The seeded cases that the oracle judges again: one in each of up to 1,024 equal strata.
struct Resample {
  std::uint64_t seed = 0;
  int stratum_bits = 0;

  static constexpr Resample of(std::uint64_t size, std::uint64_t seed) {
    return {seed, std::max(ceil_log2(size) - 10, 0)};
  }

  /// The chosen case of the stratum in which `index` lies.
  HALFCHECK_HOST_DEVICE constexpr std::uint64_t near(std::uint64_t index) const {
    const std::uint64_t stratum = index >> stratum_bits;
    return (stratum << stratum_bits) | (draw(~seed, stratum) & ((std::uint64_t{1} << stratum_bits) - 1));
  }
};

}  // namespace halfcheck::verify
