#pragma once

#include <cstdint>

#include <halfcheck/config.hpp>

namespace halfcheck {

enum class PatternClass : std::uint8_t { zero, subnormal, normal, infinity, nan };

/// A binary floating-point format. The two widths alone give one in the manner of IEEE 754. Every constant is derived
/// from these fields, so none can be mistyped. Patterns are held in the low bits of a 64-bit word.
struct Format {
  int exponent_bits = 0;
  int fraction_bits = 0;
  int exponent_bias = 0;          ///< Zero stands for the bias of IEEE 754.
  bool has_infinity = true;       ///< Without one, the top binade holds numbers, and NaN has no payload.
  bool has_nan = true;            ///< A format with infinities has NaNs too.
  bool has_negative_zero = true;  ///< Without one, its pattern is the NaN.
  bool is_positive = false;       ///< It has no sign and no zero, and so no subnormals: its lowest binade is normal.

  HALFCHECK_HOST_DEVICE constexpr int width() const { return (is_positive ? 0 : 1) + exponent_bits + fraction_bits; }
  HALFCHECK_HOST_DEVICE constexpr int bias() const {
    return exponent_bias != 0 ? exponent_bias : (1 << (exponent_bits - 1)) - 1;
  }
  /// The exponent of the smallest normal number.
  HALFCHECK_HOST_DEVICE constexpr int min_exponent() const { return (is_positive ? 0 : 1) - bias(); }
  HALFCHECK_HOST_DEVICE constexpr int max_exponent() const {
    return static_cast<int>(max_finite() >> fraction_bits) - bias();
  }

  HALFCHECK_HOST_DEVICE constexpr std::uint64_t sign_mask() const { return is_positive ? 0 : magnitude_mask() + 1; }
  HALFCHECK_HOST_DEVICE constexpr std::uint64_t magnitude_mask() const { return (min_normal() << exponent_bits) - 1; }
  HALFCHECK_HOST_DEVICE constexpr std::uint64_t fraction_mask() const { return min_normal() - 1; }

  HALFCHECK_HOST_DEVICE constexpr std::uint64_t min_normal() const { return std::uint64_t{1} << fraction_bits; }
  HALFCHECK_HOST_DEVICE constexpr std::uint64_t one() const {
    return static_cast<std::uint64_t>(bias()) * min_normal();
  }
  /// The distance from 1 to the next number.
  HALFCHECK_HOST_DEVICE constexpr std::uint64_t epsilon() const {
    return static_cast<std::uint64_t>(bias() - fraction_bits) * min_normal();
  }
  HALFCHECK_HOST_DEVICE constexpr std::uint64_t max_finite() const {
    return has_infinity ? infinity() - 1 : magnitude_mask() - (has_nan && has_negative_zero ? 1 : 0);
  }
  HALFCHECK_HOST_DEVICE constexpr std::uint64_t lowest() const { return is_positive ? 0 : sign_mask() | max_finite(); }
  HALFCHECK_HOST_DEVICE constexpr std::uint64_t infinity() const { return magnitude_mask() - fraction_mask(); }
  /// What too large a positive number rounds to: infinity, or else NaN, or else the largest number.
  HALFCHECK_HOST_DEVICE constexpr std::uint64_t overflow() const { return max_finite() + (has_nan ? 1 : 0); }
  /// The NaN that CUDA calls canonical: positive, with every payload bit set. Without NaNs it is the largest number.
  HALFCHECK_HOST_DEVICE constexpr std::uint64_t canonical_nan() const {
    return has_negative_zero ? magnitude_mask() : sign_mask();
  }
  HALFCHECK_HOST_DEVICE constexpr std::uint64_t with_sign(bool negative, std::uint64_t magnitude) const {
    return negative && (has_negative_zero || magnitude != 0) ? sign_mask() | magnitude : magnitude;
  }

  HALFCHECK_HOST_DEVICE constexpr bool is_negative(std::uint64_t bits) const { return (bits & sign_mask()) != 0; }
  HALFCHECK_HOST_DEVICE constexpr bool is_nan(std::uint64_t bits) const {
    if (has_infinity) return (bits & magnitude_mask()) > infinity();
    return has_nan && (has_negative_zero ? bits & magnitude_mask() : bits) == canonical_nan();
  }
  HALFCHECK_HOST_DEVICE constexpr bool is_finite(std::uint64_t bits) const {
    return has_infinity ? (bits & magnitude_mask()) < infinity() : !is_nan(bits);
  }
  HALFCHECK_HOST_DEVICE constexpr PatternClass classify(std::uint64_t bits) const {
    const std::uint64_t magnitude = bits & magnitude_mask();
    if (!is_finite(bits)) return is_nan(bits) ? PatternClass::nan : PatternClass::infinity;
    if (is_positive) return PatternClass::normal;
    if (magnitude == 0) return PatternClass::zero;
    return magnitude < min_normal() ? PatternClass::subnormal : PatternClass::normal;
  }

  friend constexpr bool operator==(const Format&, const Format&) = default;
};

inline constexpr Format binary16{.exponent_bits = 5, .fraction_bits = 10};
inline constexpr Format bfloat16{.exponent_bits = 8, .fraction_bits = 7};
inline constexpr Format binary32{.exponent_bits = 8, .fraction_bits = 23};
inline constexpr Format binary64{.exponent_bits = 11, .fraction_bits = 52};

}  // namespace halfcheck
