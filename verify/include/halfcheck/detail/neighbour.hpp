#pragma once

#include <cstddef>
#include <cstdint>

#include <halfcheck/config.hpp>

namespace halfcheck::detail {

/// What stands in the other lane of operand `k`. An odd multiple plus an odd number is never the word itself, and as
/// the word takes every pattern so does this.
template <class Word>
HALFCHECK_HOST_DEVICE constexpr Word neighbour_of(Word word, std::size_t k) {
  return static_cast<Word>(word * (0x9e3779b1U + 0x3d4U * static_cast<std::uint32_t>(k)) + 0x7f4a7c15U);
}

}  // namespace halfcheck::detail
