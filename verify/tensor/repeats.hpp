#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "verify/tensor/tensor.hpp"

// Tensors past 2^31 elements, at the cost of small ones. A small case is repeated on the device, along an axis whose
// slices do not depend on each other, so its judge serves every repeat.
namespace halfcheck::verify {

struct Repeats {
  std::size_t count = 1;
  /// For each argument and then each result, which of its axes that is.
  std::vector<std::optional<std::size_t>> axes{};
};

/// The elements from one repeat to the next.
inline std::size_t period_of(const TensorSpec& spec, std::size_t axis) { return spec.shape[axis] * spec.strides[axis]; }

/// Calls a device kernel on the repeats. Each element of the small tensors then has the highest or the lowest value of
/// all its repeats: the right values are an interval, so if both of those are right, all are. A tensor without the
/// axis is left as it is.
void launch_repeated(const TensorKernel& kernel, const TensorCall& small, const Repeats& repeats, bool keeps_highest);

}  // namespace halfcheck::verify
