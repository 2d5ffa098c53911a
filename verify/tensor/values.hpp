#pragma once

#include <bit>
#include <cstring>
#include <numbers>

#include <algorithm>
#include "verify/numbers/value.hpp"
#include "verify/tensor/tensor.hpp"

// The elements of tensors as doubles, fast, and with no half instruction.
namespace halfcheck::verify {

/// A number of a format, with the closed interval of the reals that round to it. +0 and -0 have one side each.
struct Cell {
  double value;
  double low;
  double high;
};

/// The value of a pattern without its sign, as if no pattern were an infinity or NaN.
HALFCHECK_HOST_DEVICE inline double magnitude_of(Format format, std::uint64_t magnitude) {
#ifdef __CUDA_ARCH__  // there subnormal doubles are fast, and never flushed
  return std::bit_cast<double>(magnitude << (52 - format.fraction_bits)) * two_to(1023 - format.bias());
#else
  return magnitude > format.max_finite() ? first_beyond(format) : to_double(format, magnitude);
#endif
}

/// to_double(), in the form that is fast on a device.
HALFCHECK_HOST_DEVICE inline double number_of(Format format, std::uint64_t bits) {
  double value = magnitude_of(format, bits & format.magnitude_mask());
  if (!format.is_finite(bits)) value = format.is_nan(bits) ? NAN : HUGE_VAL;
  return format.is_negative(bits) ? -value : value;
}

HALFCHECK_HOST_DEVICE inline Cell cell_of(Type type, std::uint64_t bits) {
  const Format format = type.format;
  const double value = number_of(format, bits);
  if (format.is_nan(bits)) return {value, value, value};
  const std::uint64_t magnitude = bits & format.magnitude_mask();
  const double own = magnitude_of(format, magnitude);
  const double inner = magnitude == 0 ? 0 : (magnitude_of(format, magnitude - 1) + own) / 2;
  const double outer = magnitude == format.overflow() ? HUGE_VAL : (own + magnitude_of(format, magnitude + 1)) / 2;
  return format.is_negative(bits) ? Cell{value, -outer, -inner} : Cell{value, inner, outer};
}

/// The distance between the numbers of a format near `value`.
HALFCHECK_HOST_DEVICE inline double spacing_at(Format format, double value) {
  const auto binade = std::bit_cast<double>(std::bit_cast<std::uint64_t>(value) & std::uint64_t{0x7ff} << 52);
  return std::max(binade, two_to(format.min_exponent())) * two_to(-format.fraction_bits);
}

/// Rounding to a 16-bit type or to float, to nearest even.
HALFCHECK_HOST_DEVICE inline double nearest(Type type, double value) {
  if (type.bits != 16) return static_cast<float>(value);
  // Adding this pushes all but the format's bits out of the double.
  const double shifter = spacing_at(type.format, value) * 0x1.8p52;
  const double rounded = std::copysign(value + shifter - shifter, value);
  return std::abs(rounded) < two_to(type.format.bias() + 1) ? rounded : value * HUGE_VAL;
}

/// Bell-shaped, with mean 0 and variance 1, and the same with every standard library.
inline double noise(std::uint64_t random) {
  const std::uint64_t sum = (random & 0xffff) + (random >> 16 & 0xffff) + (random >> 32 & 0xffff) + (random >> 48);
  return (static_cast<double>(static_cast<std::int64_t>(sum)) / 0xffff - 2) * std::numbers::sqrt3;
}

/// The pattern that `value` rounds to, with ties to even.
inline std::uint64_t nearest_bits(Format format, double value) {
  const auto bits = std::bit_cast<std::uint64_t>(value);
  if (binary64.is_nan(bits)) return format.canonical_nan();
  if (format == binary64) return bits;
  if (format.is_positive) {  // by way of a float, whose exponent is the pattern
    const auto cut = std::bit_cast<std::uint32_t>(static_cast<float>(std::abs(value)));
    return std::min<std::uint64_t>((cut + (cut > 1 << 22 ? 1 << 22 : 0)) >> 23, format.overflow());
  }
  const int exponent = static_cast<int>((bits & binary64.magnitude_mask()) >> binary64.fraction_bits) - binary64.bias();
  const int binade = std::max(exponent, format.min_exponent());
  // From 54 bits up nothing is left, so the hidden bit does no harm to a zero.
  const int dropped = std::min(binary64.fraction_bits - format.fraction_bits + binade - exponent, 63);
  const std::uint64_t significand = (bits & binary64.fraction_mask()) | binary64.min_normal();
  const std::uint64_t rounded =
      (significand + (std::uint64_t{1} << (dropped - 1)) - 1 + (significand >> dropped) % 2) >> dropped;
  const std::uint64_t magnitude = (binade - format.min_exponent()) * format.min_normal() + rounded;
  return format.with_sign(binary64.is_negative(bits), std::min(magnitude, format.overflow()));
}

/// The same values in another floating type, rounded if that is narrower.
Tensor converted(Tensor tensor, Type type);

/// Whether that would round none.
bool fits(const Tensor& tensor, Type type);

/// The Cell of a number of 16 bits or fewer, in less room.
struct HalfCell {
  float value;
  float low;
  float high;
};
/// Those of all words. Bits above the format's make a NaN.
const HalfCell* cells_of(Format format);

/// to_double(), fast enough for every element of a large tensor.
inline double value_of(Format format, std::uint64_t bits) {
  if (format == binary64) return std::bit_cast<double>(bits);
  if (format == binary32) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  if (format == bfloat16) return std::bit_cast<float>(static_cast<std::uint32_t>(bits << 16));
  static const HalfCell* const halves = cells_of(binary16);
  return format == binary16 ? halves[bits].value : to_double(format, bits);
}

/// A view of a tensor of floats, or of a narrower format.
class Values {
 public:
  explicit Values(const Tensor& tensor)
      : data_(tensor.data()),
        halves_(tensor.type().is_floating() && tensor.type().bits <= 16 ? cells_of(tensor.type().format) : nullptr),
        has_bytes_(tensor.type().bytes() == 1) {}

  double operator[](std::size_t index) const {
    return halves_ != nullptr ? tabulated(index).value : word<float>(index);
  }

  Cell cell(std::size_t index) const {
    if (halves_ != nullptr) {
      const HalfCell& cell = tabulated(index);
      return {cell.value, cell.low, cell.high};
    }
    const auto bits = word<std::uint32_t>(index);
    const std::uint64_t magnitude = bits & binary32.magnitude_mask();
    if (magnitude == 0 || magnitude >= binary32.max_finite()) return cell_of(F32::type, bits);
    const std::uint32_t step_up = 1 - 2 * (bits >> 31);
    const double value = std::bit_cast<float>(bits);
    return {value, (value + std::bit_cast<float>(bits - step_up)) / 2,
            (value + std::bit_cast<float>(bits + step_up)) / 2};
  }

 private:
  const HalfCell& tabulated(std::size_t index) const {
    return halves_[has_bytes_ ? word<std::uint8_t>(index) : word<std::uint16_t>(index)];
  }

  template <class Word>
  Word word(std::size_t index) const {
    Word result{};
    std::memcpy(&result, data_ + index * sizeof result, sizeof result);
    return result;
  }

  const std::byte* data_;
  const HalfCell* halves_;
  bool has_bytes_;
};

}  // namespace halfcheck::verify
