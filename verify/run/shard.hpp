#pragma once

#include <algorithm>
#include <cstdint>

#include "verify/run/indexing.hpp"

namespace halfcheck::verify {

/// One of `count` parts of a run. The default is all of it.
struct Shard {
  std::uint32_t index = 0;
  std::uint32_t count = 1;

  constexpr bool is_whole() const { return count == 1; }

  /// This shard's stretch of a domain. The stretches of all shards adjoin, in order, and may be empty.
  /// Stored shards must merge with later ones, so the cuts can never change.
  constexpr Range part_of(std::uint64_t size) const {
    const int bits = size >> 32 != 0 ? granule_bits : 0;
    const std::uint64_t units = ((size - 1) >> bits) + 1;
    const auto cut = [&](std::uint64_t k) { return std::min((units * k + count - 1) / count << bits, size); };
    return size == 0 ? Range{} : Range{cut(index), cut(index + 1)};
  }

  /// Strata narrow enough for this shard to hold whole ones, but no narrower than the fused sweep's granule.
  constexpr Resample resample(std::uint64_t size, std::uint64_t seed) const {
    return Resample::of(std::max(size / count, size >> 32 != 0 ? std::uint64_t{1} << 32 : 0), seed);
  }
};

}  // namespace halfcheck::verify
