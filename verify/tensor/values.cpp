#include "verify/tensor/values.hpp"

#include <cmath>
#include <vector>

namespace halfcheck::verify {

Cell cell_of(Type type, std::uint64_t bits) {
  const Format format = type.format;
  const double value = to_double(format, bits);
  if (format.is_nan(bits)) return {value, value, value};
  const std::uint64_t magnitude = bits & format.magnitude_mask();
  const auto at = [&](std::uint64_t pattern) {
    return pattern > format.max_finite() ? first_beyond(format) : to_double(format, pattern);
  };
  const double inner = magnitude == 0 ? 0 : (at(magnitude - 1) + at(magnitude)) / 2;
  const double outer = magnitude == format.overflow() ? HUGE_VAL : (at(magnitude) + at(magnitude + 1)) / 2;
  return format.is_negative(bits) ? Cell{value, -outer, -inner} : Cell{value, inner, outer};
}

double nearest(Type type, double value) {
  if (type == BF16::type) return value_of(bfloat16, nearest_bits(bfloat16, value));
  if (type != F16::type) return static_cast<float>(value);
  if (!(std::abs(value) < 65520)) return value * HUGE_VAL;
  // Adding this pushes all but a half's bits out of the double.
  const double binade = std::bit_cast<double>(std::bit_cast<std::uint64_t>(value) & binary64.infinity());
  const double shifter = std::max(binade, 0x1p-14) * 0x1.8p42;
  return std::copysign(value + shifter - shifter, value);
}

Tensor converted(Tensor tensor, Type type) {
  const Format from = tensor.type().format;
  if (tensor.type() == type) return tensor;
  Tensor result(TensorSpec(type, tensor.shape()));
  for (std::size_t i = 0; i < tensor.size(); ++i)
    result.set_bits(i, nearest_bits(type.format, value_of(from, tensor.bits(i))));
  return result;
}

bool fits(const Tensor& tensor, Type type) {
  for (std::size_t i = 0; i < tensor.size() && tensor.type() != type; ++i) {
    const double value = value_of(tensor.type().format, tensor.bits(i));
    if (!std::isnan(value) && value_of(type.format, nearest_bits(type.format, value)) != value) return false;
  }
  return true;
}

const HalfCell* cells_of(Format format) {
  const auto tabulate = [](Type type) {
    std::vector<HalfCell> all(1 << 16);
    for (std::size_t bits = 0; bits < all.size(); ++bits) {
      const Cell cell = cell_of(type, bits);
      all[bits] = {static_cast<float>(cell.value), static_cast<float>(cell.low), static_cast<float>(cell.high)};
    }
    return all;
  };
  if (format == bfloat16) {
    static const std::vector<HalfCell> cells = tabulate(BF16::type);
    return cells.data();
  }
  static const std::vector<HalfCell> cells = tabulate(F16::type);
  return cells.data();
}

}  // namespace halfcheck::verify
