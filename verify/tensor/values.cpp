#include "verify/tensor/values.hpp"

#include <cmath>
#include <vector>

namespace halfcheck::verify {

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
