#pragma once

#include <cstdint>

#include <halfcheck/roi_pool.hpp>

// What every entry point refuses before it touches a tensor. Each problem_with() gives the cause, or null.
namespace halfcheck::detail {

inline const char* problem_with(const RoiPoolShape& shape) {
  if (shape.images < 0 || shape.channels < 0 || shape.height < 0 || shape.width < 0 || shape.rois < 0) {
    return "an extent is negative";
  }
  const std::int64_t cells = std::int64_t{shape.height} * shape.width;
  const std::int64_t bins = std::int64_t{shape.pooled_height} * shape.pooled_width;
  if (cells > INT32_MAX) return "a plane has more cells than a 32-bit argmax can name";
  if (shape.pooled_height < 1 || shape.pooled_width < 1) return "a ROI needs at least one bin on each side";
  if (shape.pooled_height > 1 << 20 || shape.pooled_width > 1 << 20 || bins > 1 << 24) {
    return "a ROI has more than 2^20 bins on a side, or more than 2^24 in all";
  }
  const auto too_many = [&](std::int64_t count, std::int64_t size) {
    return size != 0 && count * shape.channels > (std::int64_t{1} << 38) / size;
  };
  return too_many(shape.images, cells) || too_many(shape.rois, bins) ? "a tensor has more than 2^38 elements" : nullptr;
}

inline std::int64_t inputs_of(const RoiPoolShape& shape) {
  return std::int64_t{shape.images} * shape.channels * (shape.height * shape.width);
}

inline std::int64_t outputs_of(const RoiPoolShape& shape) {
  return std::int64_t{shape.rois} * shape.channels * (shape.pooled_height * shape.pooled_width);
}

template <class T>
const char* problem_with(const RoiPoolForward<T>& call) {
  if (const char* problem = problem_with(call.shape)) return problem;
  if (inputs_of(call.shape) != 0 && call.input == nullptr) return "input is null";
  if (outputs_of(call.shape) == 0) return nullptr;
  if (call.boxes.data() == nullptr) return "boxes is null";
  return call.output == nullptr ? "output is null" : nullptr;
}

template <class T>
const char* problem_with(const RoiPoolBackward<T>& call) {
  if (const char* problem = problem_with(call.shape)) return problem;
  if (inputs_of(call.shape) != 0 && call.grad_input == nullptr) return "grad_input is null";
  if (outputs_of(call.shape) == 0) return nullptr;
  if (call.boxes.data() == nullptr) return "boxes is null";
  if (call.grad_output == nullptr) return "grad_output is null";
  return call.argmax == nullptr ? "argmax is null" : nullptr;
}

}  // namespace halfcheck::detail
