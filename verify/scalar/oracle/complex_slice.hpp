#pragma once

#include <cstddef>
#include <cstdint>

#include <halfcheck/config.hpp>

// A complex multiply-add has six operands, and a case holds three. So its operations take a slice of its inputs: the
// three real parts are free, and each imaginary part is its real part with a few bits flipped. The two products of a
// part are then of like size, so the order of the steps and the rounding between them show in the result.
namespace halfcheck::verify {

enum class ComplexPart : std::uint8_t { real, imaginary };

/// The imaginary part of operand `k`, whose real part is `bits`.
HALFCHECK_HOST_DEVICE constexpr std::uint32_t imaginary_in_slice(std::size_t k, std::uint32_t bits) {
  if (k == 0) return bits ^ 0x0055U;
  return bits ^ (k == 1 ? 0x802aU : 0x0033U);
}

}  // namespace halfcheck::verify
