#include "verify/operations/instance_norm/values.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "verify/numbers/value.hpp"

namespace halfcheck::verify::instance_norm {

Cell cell_of(Type type, std::uint64_t bits) {
  const Format format = type.format;
  const double value = to_double(format, bits);
  if (format.is_nan(bits)) return {value, value, value};
  const std::uint64_t magnitude = bits & format.magnitude_mask();
  // Rounding treats infinity as the next power of two.
  const auto at = [&](std::uint64_t pattern) {
    return pattern == format.infinity() ? std::ldexp(2.0, format.bias()) : to_double(format, pattern);
  };
  const double inner = magnitude == 0 ? 0 : (at(magnitude - 1) + at(magnitude)) / 2;
  const double outer = magnitude == format.infinity() ? HUGE_VAL : (at(magnitude) + at(magnitude + 1)) / 2;
  return format.is_negative(bits) ? Cell{value, -outer, -inner} : Cell{value, inner, outer};
}

double nearest(Type type, double value) {
  if (type != F16::type) return static_cast<float>(value);
  if (!(std::abs(value) < 65520)) return value * HUGE_VAL;
  // Adding this pushes all but a half's bits out of the double.
  const double binade = std::bit_cast<double>(std::bit_cast<std::uint64_t>(value) & binary64.infinity());
  const double shifter = std::max(binade, 0x1p-14) * 0x1.8p42;
  return std::copysign(value + shifter - shifter, value);
}

std::uint64_t nearest_bits(Type type, double value) {
  if (std::isnan(value)) return type.format.canonical_nan();
  const auto rounded = static_cast<float>(nearest(type, value));
  const auto bits = std::bit_cast<std::uint32_t>(rounded);
  if (type != F16::type) return bits;
  const std::uint64_t sign = (bits >> 16) & binary16.sign_mask();
  if (std::abs(rounded) < 0x1p-14F) return sign | static_cast<std::uint64_t>(std::abs(rounded) * 0x1p24F);
  constexpr std::uint64_t rebias = (binary32.bias() - binary16.bias()) * binary16.min_normal();
  return sign | std::min(((bits & binary32.magnitude_mask()) >> 13) - rebias, binary16.infinity());
}

const Values::HalfCell* Values::half_cells() {
  static const std::vector<HalfCell> cells = [] {
    std::vector<HalfCell> all(1 << 16);
    for (std::size_t bits = 0; bits < all.size(); ++bits) {
      const Cell cell = cell_of(F16::type, bits);
      all[bits] = {static_cast<float>(cell.value), static_cast<float>(cell.low), static_cast<float>(cell.high)};
    }
    return all;
  }();
  return cells.data();
}

}  // namespace halfcheck::verify::instance_norm
