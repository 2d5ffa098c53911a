#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "verify/run/indexing.hpp"
#include "verify/scalar/domain/domain.hpp"

namespace halfcheck::verify {

inline constexpr std::uint64_t widest_vector = 64;
inline constexpr std::uint64_t large_array = 4096;

/// The shortest batch that holds `count` inputs and has no tail.
constexpr std::uint64_t in_whole_vectors(std::uint64_t count) {
  return (count + widest_vector - 1) / widest_vector * widest_vector;
}

/// The `length` positions that end with `last`, among `size` that start over at their end.
constexpr Range ending_with(std::uint64_t last, std::uint64_t length, std::uint64_t size) {
  const std::uint64_t first = (last + size - (length - 1) % size) % size;
  return {first, first + length};
}

/// Which inputs of a domain a subject is given in short batches, and how they are cut.
struct ShortPlan {
  Domain spread;                       ///< All of a domain of up to 2^16 inputs, or special values and a sample.
  std::vector<std::uint64_t> indices;  ///< Of each input of `spread` in the domain. Empty if they are its own.
  std::vector<Range> batches;          ///< Stretches of `spread`, which starts over at its end.

  std::uint64_t size() const { return spread.size(); }
  std::uint64_t index_of(std::uint64_t position) const { return indices.empty() ? position : indices[position]; }
  /// Near 1 and -1 if the spread is of all halves. A fault seldom leaves the results there right.
  std::array<std::uint64_t, 2> telling_ends() const;
};

/// About `calls` inputs each end a batch of odd length, which puts them in the tail of any vector loop. The digest of a
/// subject whose tails differ depends on the plan, and baselines and waivers hold such digests.
ShortPlan plan_short_batches(const Signature& signature, const Domain& domain, std::size_t calls);

}  // namespace halfcheck::verify
