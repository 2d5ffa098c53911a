#pragma once

#include <cstdint>

#include <halfcheck/config.hpp>

namespace halfcheck {

enum class PatternClass : std::uint8_t { zero, subnormal, normal, infinity, nan };

/// A binary floating-point format in the manner of IEEE 754. Every constant is derived from the two field widths,
/// so none can be mistyped. Patterns are held in the low bits of a 64-bit word.
struct Format {
  int exponent_bits = 0;
  int fraction_bits = 0;

  HALFCHECK_HOST_DEVICE constexpr int width() const { return 1 + exponent_bits + fraction_bits; }
  HALFCHECK_HOST_DEVICE constexpr int bias() const { return (1 << (exponent_bits - 1)) - 1; }
  /// The exponent of the smallest normal number.
  HALFCHECK_HOST_DEVICE constexpr int min_exponent() const { return 1 - bias(); }

  HALFCHECK_HOST_DEVICE constexpr std::uint64_t sign_mask() const { return std::uint64_t{1} << (width() - 1); }
  HALFCHECK_HOST_DEVICE constexpr std::uint64_t magnitude_mask() const { return sign_mask() - 1; }
  HALFCHECK_HOST_DEVICE constexpr std::uint64_t fraction_mask() const { return min_normal() - 1; }

  HALFCHECK_HOST_DEVICE constexpr std::uint64_t min_normal() const { return std::uint64_t{1} << fraction_bits; }
  HALFCHECK_HOST_DEVICE constexpr std::uint64_t one() const {
    return static_cast<std::uint64_t>(bias()) * min_normal();
  }
  /// The distance from 1 to the next number.
  HALFCHECK_HOST_DEVICE constexpr std::uint64_t epsilon() const {
    return static_cast<std::uint64_t>(bias() - fraction_bits) * min_normal();
  }
  HALFCHECK_HOST_DEVICE constexpr std::uint64_t max_finite() const { return infinity() - 1; }
  HALFCHECK_HOST_DEVICE constexpr std::uint64_t lowest() const { return sign_mask() | max_finite(); }
  HALFCHECK_HOST_DEVICE constexpr std::uint64_t infinity() const { return sign_mask() - min_normal(); }
  /// The NaN that CUDA calls canonical: positive, with every payload bit set.
  HALFCHECK_HOST_DEVICE constexpr std::uint64_t canonical_nan() const { return magnitude_mask(); }

  HALFCHECK_HOST_DEVICE constexpr bool is_negative(std::uint64_t bits) const { return (bits & sign_mask()) != 0; }
  HALFCHECK_HOST_DEVICE constexpr bool is_nan(std::uint64_t bits) const {
    return (bits & magnitude_mask()) > infinity();
  }
  HALFCHECK_HOST_DEVICE constexpr bool is_finite(std::uint64_t bits) const {
    return (bits & magnitude_mask()) < infinity();
  }
  HALFCHECK_HOST_DEVICE constexpr PatternClass classify(std::uint64_t bits) const {
    const std::uint64_t magnitude = bits & magnitude_mask();
    if (magnitude == 0) return PatternClass::zero;
    if (magnitude < min_normal()) return PatternClass::subnormal;
    if (magnitude < infinity()) return PatternClass::normal;
    return magnitude == infinity() ? PatternClass::infinity : PatternClass::nan;
  }

  friend constexpr bool operator==(const Format&, const Format&) = default;
};

inline constexpr Format binary16{.exponent_bits = 5, .fraction_bits = 10};
inline constexpr Format bfloat16{.exponent_bits = 8, .fraction_bits = 7};
inline constexpr Format binary32{.exponent_bits = 8, .fraction_bits = 23};
inline constexpr Format binary64{.exponent_bits = 11, .fraction_bits = 52};

}  // namespace halfcheck
