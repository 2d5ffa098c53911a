#pragma once

#include <cmath>
#include <cstdint>

#include "verify/numbers/type.hpp"

namespace halfcheck::verify {

/// The value of a pattern. Exact for every floating type.
HALFCHECK_HOST_DEVICE inline double to_double(Format format, std::uint64_t bits) {
  const std::uint64_t magnitude = bits & format.magnitude_mask();
  const auto field = static_cast<int>(magnitude >> format.fraction_bits);
  const std::uint64_t significand = (magnitude & format.fraction_mask()) | (field == 0 ? 0 : format.min_normal());
  double value =
      ldexp(static_cast<double>(significand), (field == 0 ? 1 : field) - format.bias() - format.fraction_bits);
  if (!format.is_finite(bits)) value = format.is_nan(bits) ? static_cast<double>(NAN) : static_cast<double>(INFINITY);
  return format.is_negative(bits) ? -value : value;
}

/// The value of a pattern of any type. A 64-bit integer may be rounded.
HALFCHECK_HOST_DEVICE inline double to_double(Type type, std::uint64_t bits) {
  if (type.is_floating()) return to_double(type.format, bits);
  if (type.is_signed_integer() && (bits & type.top_bit()) != 0) return -static_cast<double>((0 - bits) & type.mask());
  return static_cast<double>(bits);
}

/// The distance from `value` to `unrounded`, in units of the spacing of `format` at `unrounded`.
HALFCHECK_HOST_DEVICE inline double ulp_distance(Format format, double value, double unrounded) {
  const int binade = unrounded == 0 ? format.min_exponent() : ilogb(unrounded);
  const int exponent = binade < format.min_exponent() ? format.min_exponent() : binade;
  return ldexp(fabs(value - unrounded), format.fraction_bits - exponent);
}

}  // namespace halfcheck::verify
