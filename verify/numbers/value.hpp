#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

#include "verify/numbers/type.hpp"

namespace halfcheck::verify {

/// The sum, with its last bit set if it is inexact. Rounded to nearest instead, 1 - 2^-60 would become 1, where a ULP
/// is twice as large, and errors would read as half of what they are.
HALFCHECK_HOST_DEVICE inline double sum_to_odd(double x, double y) {
  double sum = x + y;
  const double of_y = sum - x;
  const double lost = (x - (sum - of_y)) + (y - of_y);
  if (!(fabs(lost) > 0)) return sum;
  std::uint64_t bits = 0;
  memcpy(&bits, &sum, sizeof bits);
  bits = (bits - ((lost < 0) != (sum < 0) ? 1 : 0)) | 1;
  memcpy(&sum, &bits, sizeof sum);
  return sum;
}

/// For the exponent of a normal double.
HALFCHECK_HOST_DEVICE inline double two_to(int exponent) {
  const std::uint64_t bits = static_cast<std::uint64_t>(exponent + 1023) << 52;
  double power = 0;
  memcpy(&power, &bits, sizeof power);
  return power;
}

/// As ldexp(), but a single product where the power is itself a normal double.
HALFCHECK_HOST_DEVICE inline double times_power_of_two(double value, int exponent) {
  return exponent < -1022 || exponent > 1023 ? ldexp(value, exponent) : value * two_to(exponent);
}

/// The value of a pattern. Exact for every floating type.
HALFCHECK_HOST_DEVICE inline double to_double(Format format, std::uint64_t bits) {
  const std::uint64_t magnitude = bits & format.magnitude_mask();
  const auto field = static_cast<int>(magnitude >> format.fraction_bits);
  const bool is_tiny = field == 0 && !format.is_positive;
  const std::uint64_t significand = (magnitude & format.fraction_mask()) | (is_tiny ? 0 : format.min_normal());
  double value = times_power_of_two(static_cast<double>(significand),
                                    (is_tiny ? 1 : field) - format.bias() - format.fraction_bits);
  if (!format.is_finite(bits)) value = format.is_nan(bits) ? static_cast<double>(NAN) : static_cast<double>(INFINITY);
  return format.is_negative(bits) ? -value : value;
}

/// The number that would follow the largest, if the exponent had no limit. Rounding takes overflow for that.
HALFCHECK_HOST_DEVICE inline double first_beyond(Format format) {
  const std::uint64_t significand = format.min_normal() + (format.max_finite() & format.fraction_mask()) + 1;
  return times_power_of_two(static_cast<double>(significand), format.max_exponent() - format.fraction_bits);
}

/// The value of a pattern of any type. A 64-bit integer is rounded to odd.
HALFCHECK_HOST_DEVICE inline double to_double(Type type, std::uint64_t bits) {
  if (type.is_floating()) return to_double(type.format, bits);
  const bool negative = type.is_signed_integer() && (bits & type.top_bit()) != 0;
  const std::uint64_t magnitude = negative ? (0 - bits) & type.mask() : bits;
  const std::uint64_t low = magnitude & 0xffffffffU;
  const double value = sum_to_odd(static_cast<double>(magnitude - low), static_cast<double>(low));
  return negative ? -value : value;
}

/// The spacing of `format` at `unrounded` is two to this power.
HALFCHECK_HOST_DEVICE inline int ulp_exponent(Format format, double unrounded) {
  const int binade = unrounded == 0 ? format.min_exponent() : ilogb(unrounded);
  return (binade < format.min_exponent() ? format.min_exponent() : binade) - format.fraction_bits;
}

/// The distance from `value` to `unrounded`, in units of that spacing.
HALFCHECK_HOST_DEVICE inline double ulp_distance(Format format, double value, double unrounded) {
  return times_power_of_two(fabs(value - unrounded), -ulp_exponent(format, unrounded));
}

}  // namespace halfcheck::verify
