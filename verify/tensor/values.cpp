#include "verify/tensor/values.hpp"

#include <cmath>
#include <mutex>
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
  static std::array<std::pair<std::once_flag, std::vector<HalfCell>>, formats.size()> tables;
  auto& table = tables.at(position_of(format));
  std::call_once(table.first, [&] {
    const Type type = type_of(format);
    table.second.assign(std::size_t{1} << 8 * type.bytes(), {NAN, NAN, NAN});
    for (std::size_t bits = 0; bits <= type.mask(); ++bits) {
      const Cell cell = cell_of(type, bits);
      table.second[bits] = {static_cast<float>(cell.value), static_cast<float>(cell.low),
                            static_cast<float>(cell.high)};
    }
  });
  return table.second.data();
}

}  // namespace halfcheck::verify
