#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include <halfcheck/format.hpp>

// The few exact steps that the fast references need, in integers alone.
namespace halfcheck::verify::roi_pool {

using Wide = __uint128_t;

constexpr int width_of(Wide word) {
  const auto high = static_cast<std::uint64_t>(word >> 64);
  return high != 0 ? 128 - std::countl_zero(high) : 64 - std::countl_zero(static_cast<std::uint64_t>(word));
}

/// `magnitude` * 2^`exponent`, with a sign. The magnitude stays below 2^120.
struct Dyadic {
  Wide magnitude = 0;
  int exponent = 0;
  bool negative = false;
  bool finite = true;

  static constexpr Dyadic of(Format format, std::uint64_t bits) {
    const auto field = static_cast<int>((bits & format.magnitude_mask()) >> format.fraction_bits);
    return {(bits & format.fraction_mask()) | (field == 0 ? 0 : format.min_normal()),
            std::max(field, 1) - format.bias() - format.fraction_bits, format.is_negative(bits),
            format.is_finite(bits)};
  }
  static constexpr Dyadic of(double value) { return of(binary64, std::bit_cast<std::uint64_t>(value)); }

  /// How many times 2^`unit` fits into the magnitude. The caller knows that the count is below 2^128.
  constexpr Wide floor(int unit = 0) const {
    if (magnitude == 0 || unit - exponent >= 128) return 0;
    return exponent >= unit ? magnitude << (exponent - unit) : magnitude >> (unit - exponent);
  }
  constexpr bool is_multiple(int unit = 0) const {
    if (magnitude == 0 || exponent >= unit) return true;
    return unit - exponent < 128 && floor(unit) << (unit - exponent) == magnitude;
  }
  constexpr Wide ceiling() const { return floor() + (is_multiple() ? 0 : 1); }
  /// The magnitude is below 2^top().
  constexpr int top() const { return magnitude == 0 ? -2000 : exponent + width_of(magnitude); }

  /// The nearest pattern, with ties to even. What is not finite gives an infinity.
  constexpr std::uint64_t bits_in(Format format) const {
    const std::uint64_t sign = negative ? format.sign_mask() : 0;
    const int binade = std::max(top() - 1, format.min_exponent());
    if (!finite || binade > format.bias()) return sign | format.infinity();
    const int half_unit = binade - format.fraction_bits - 1;
    const auto halves = static_cast<std::uint64_t>(floor(half_unit));
    const bool up = halves % 2 == 1 && (halves % 4 == 3 || !is_multiple(half_unit));
    return sign | ((binade - format.min_exponent()) * format.min_normal() + halves / 2 + (up ? 1 : 0));
  }
  constexpr Dyadic rounded(Format format) const { return of(format, bits_in(format)); }

  /// Each factor has at most 60 bits.
  friend constexpr Dyadic operator*(const Dyadic& a, const Dyadic& b) {
    return {a.magnitude * b.magnitude, a.exponent + b.exponent, a.negative != b.negative, a.finite && b.finite};
  }
  /// Of positive numbers with at most 53 bits each. A sticky bit stands for the remainder, so it must be rounded.
  friend constexpr Dyadic operator/(const Dyadic& a, const Dyadic& b) {
    const int shift = 118 - width_of(a.magnitude);
    const Wide numerator = a.magnitude << shift;
    const Wide quotient = numerator / b.magnitude;
    return {quotient | (quotient * b.magnitude == numerator ? 0 : 1), a.exponent - shift - b.exponent, false,
            a.finite && b.finite};
  }
};

/// Orders the patterns that are not NaN as their values are ordered, from 1 up. The two zeros are equal.
constexpr std::uint64_t rank_of(Format format, std::uint64_t bits) {
  const std::uint64_t magnitude = bits & format.magnitude_mask();
  return format.is_negative(bits) ? format.sign_mask() - magnitude : format.sign_mask() + magnitude;
}

}  // namespace halfcheck::verify::roi_pool
