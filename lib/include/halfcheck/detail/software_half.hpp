#pragma once

#include <bit>
#include <cstdint>

// Conversions for builds without the CUDA Toolkit. They give the bits that CUDA's give, NaN included, and do not
// depend on the rounding mode or on flush-to-zero.
namespace halfcheck::detail {

inline float software_widen(std::uint16_t half) {
  const std::uint32_t sign = (half & 0x8000U) << 16;
  const std::uint32_t magnitude = half & 0x7fffU;
  if (magnitude > 0x7c00U) return std::bit_cast<float>(0x7fffffffU);
  if (magnitude == 0x7c00U) return std::bit_cast<float>(sign | 0x7f800000U);
  if (magnitude >= 0x0400U) return std::bit_cast<float>(sign | ((magnitude << 13) + 0x38000000U));
  return std::bit_cast<float>(sign | std::bit_cast<std::uint32_t>(static_cast<float>(magnitude) * 0x1p-24F));
}

inline std::uint16_t software_narrow(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  const std::uint32_t sign = (bits >> 16) & 0x8000U;
  const std::uint32_t magnitude = bits & 0x7fffffffU;
  if (magnitude > 0x7f800000U) return 0x7fff;
  if (magnitude >= 0x477ff000U) return static_cast<std::uint16_t>(sign | 0x7c00U);  // 65520 and above
  if (magnitude <= 0x33000000U) return static_cast<std::uint16_t>(sign);            // 2^-25 and below
  const bool subnormal = magnitude < 0x38800000U;
  const std::uint32_t dropped = subnormal ? 126 - (magnitude >> 23) : 13;
  const std::uint32_t wide = subnormal ? (magnitude & 0x7fffffU) | 0x800000U : magnitude - 0x38000000U;
  const std::uint32_t just_below_half = (1U << (dropped - 1)) - 1;
  return static_cast<std::uint16_t>(sign | ((wide + just_below_half + ((wide >> dropped) & 1U)) >> dropped));
}

}  // namespace halfcheck::detail
