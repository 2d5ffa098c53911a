#pragma once

#include <vector>

#include "verify/operations/roi_pool/reference/dyadic.hpp"
#include "verify/tensor/tensor.hpp"
#include "verify/tensor/values.hpp"

namespace halfcheck::tests {

/// Each value is rounded to `type`.
inline verify::Tensor tensor_of(verify::Type type, const std::vector<double>& values) {
  verify::Tensor tensor(type, values.size());
  for (std::size_t i = 0; const double value : values) {
    tensor.set_bits(i++,
                    type.is_floating() ? verify::nearest_bits(type.format, value) : static_cast<std::int64_t>(value));
  }
  return tensor;
}

}  // namespace halfcheck::tests
