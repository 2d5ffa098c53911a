#pragma once

#include <algorithm>
#include <bit>
#include <cmath>

#include "verify/numbers/relation.hpp"
#include "verify/numbers/value.hpp"

namespace halfcheck::verify::reference {

/// The remainder of two patterns of a 16-bit float, rounded to odd. Only integers and exact scalings make it.
inline double remainder(Remainder kind, Format format, std::uint64_t a, std::uint64_t b) {
  using Wide = __uint128_t;
  if (!format.is_finite(a) || format.is_nan(b) || (b & format.magnitude_mask()) == 0) return NAN;
  const auto field = [&](std::uint64_t bits) {
    return std::max(static_cast<int>((bits & format.magnitude_mask()) >> format.fraction_bits), 1);
  };
  const auto significand = [&](std::uint64_t bits) {
    return (bits & format.magnitude_mask()) - (field(bits) - 1) * format.min_normal();
  };
  const bool is_floored = kind == Remainder::floored;
  bool negative = format.is_negative(is_floored ? b : a);
  const bool steps_down = negative != format.is_negative(a);
  if (significand(a) == 0) return negative ? -0.0 : 0.0;
  const int gap = field(a) - field(b);
  if ((gap < -16 || !format.is_finite(b)) && !steps_down) return to_double(format, a);
  if (!format.is_finite(b)) return to_double(format, b);

  // Beyond 100 places the dividend is only a sticky bit. Twice the divisor leaves the quotient's last bit in the rest.
  const int up = std::clamp(-gap, 0, 100);
  const Wide divisor = Wide{significand(b)} << up;
  std::uint64_t twice = significand(a);
  for (int left = gap; left > 0 || (left == gap && up <= 16); left -= 48) {
    twice = (twice << std::clamp(left, 0, 48)) % (2 * static_cast<std::uint64_t>(divisor));
  }
  const bool is_odd = twice >= divisor;
  Wide rest = twice - (is_odd ? divisor : 0);
  if (kind == Remainder::nearest ? 2 * rest + (is_odd ? 1 : 0) > divisor : steps_down && rest != 0) {
    rest = divisor - rest;
    negative = negative != !is_floored;
  }
  const int dropped = std::max(up - 41, 0);
  const auto odd = static_cast<std::uint64_t>(rest >> dropped) | ((rest >> dropped) << dropped != rest ? 1 : 0);
  const double value =
      std::ldexp(static_cast<double>(odd), field(b) - up + dropped - format.bias() - format.fraction_bits);
  return negative ? -value : value;
}

}  // namespace halfcheck::verify::reference
