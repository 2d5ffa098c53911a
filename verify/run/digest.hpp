#pragma once

#include <cstdint>

#include "verify/numbers/seeded.hpp"

// The digest of a run is the sum, modulo 2^64, of digest_term(index, output) over its cases, so it does not depend
// on their order and shards add up. Stored reports hold digests: this function can never change.
//
// For an output of up to 32 bits the term is the 64-bit square of (key + output) mod 2^32, where the key is a hash of
// the index. Squaring is one-to-one, so changing one output always changes the sum. It is not linear, so an error of
// +d and one of -d cancel only if their two keys are a few units apart, a chance of about 2^-31. The key is the
// product of a row hash and a column hash, which a sweep computes once for thousands of cases; a case then costs
// two multiply-adds.
namespace halfcheck::verify {

inline constexpr int digest_column_bits = 11;
inline constexpr std::uint32_t digest_columns = 1U << digest_column_bits;

HALFCHECK_HOST_DEVICE constexpr std::uint32_t odd_hash(std::uint32_t word) {
  word *= 0x9e3779b1U;
  word = (word ^ (word >> 15)) * 0x85ebca6bU;
  return (word ^ (word >> 13)) | 1U;
}

HALFCHECK_HOST_DEVICE constexpr std::uint32_t column_key(std::uint64_t index) {
  return odd_hash(~(static_cast<std::uint32_t>(index) & (digest_columns - 1)));
}

HALFCHECK_HOST_DEVICE constexpr std::uint32_t row_key(std::uint64_t index) {
  const auto low = static_cast<std::uint32_t>(index) >> digest_column_bits;
  return odd_hash(low + odd_hash(static_cast<std::uint32_t>(index >> 32) + 1));
}

HALFCHECK_HOST_DEVICE constexpr std::uint64_t keyed_term(std::uint32_t row, std::uint32_t column,
                                                         std::uint32_t output) {
  const std::uint32_t mixed = row * column + output;
  return std::uint64_t{mixed} * mixed;
}

/// `bits` is the width of the output's type.
HALFCHECK_HOST_DEVICE constexpr std::uint64_t digest_term(std::uint64_t index, std::uint64_t output, int bits) {
  if (bits > 32) return scramble(draw(0, index) + output);
  return keyed_term(row_key(index), column_key(index), static_cast<std::uint32_t>(output));
}

/// Added for a further result of one case: that of each short batch, where it is not that of a long one, or that of
/// another implementation, where the two differ. `other` is zero if there is no other implementation, and `length` is
/// that of the short batch, or else zero.
HALFCHECK_HOST_DEVICE constexpr std::uint64_t further_term(std::uint64_t index, std::uint64_t output,
                                                           std::uint64_t other, std::uint64_t length) {
  return scramble(scramble(draw(2 + length, index) + output) + other);
}

}  // namespace halfcheck::verify
