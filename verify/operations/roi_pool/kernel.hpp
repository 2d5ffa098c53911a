#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "verify/operations/roi_pool/reference/model.hpp"
#include "verify/operations/roi_pool/reference/problem.hpp"
#include "verify/run/device/device.hpp"
#include "verify/tensor/memory_form.hpp"

// A ROI pool under test. Addresses are on its target, and a device kernel enqueues its work on `thread_stream()`.
namespace halfcheck::verify::roi_pool {

struct ForwardCall {
  RoiPoolShape shape;
  double scale;
  Type box_type;
  const void* boxes;
  const void* input;
  void* output;
  std::int32_t* argmax;
  const TensorCall* whole = nullptr;  ///< The launch of which it is a part.
  /// The scales of the calls that follow it, each with the next boxes and outputs, if the kernel takes several at once.
  std::span<const double> next_scales{};
};

struct BackwardCall {
  RoiPoolShape shape;
  Type box_type;
  const void* boxes;
  const void* grad_output;
  const std::int32_t* argmax;
  void* grad_input;
  // Only for a kernel that repeats its forward pass.
  double scale = 1;
  const void* input = nullptr;
  const TensorCall* whole = nullptr;
};

struct Kernel {
  Target target = Target::cpu;
  Type type = F16::type;
  std::optional<Type> box_type{};     ///< If it takes wider boxes than the cases have.
  std::optional<Type> output_type{};  ///< Of the output and its gradient, if not `type`.
  Views views = Views::misaligned;
  /// What it claims. Unless it opts in with `invalid_boxes_are_empty`, it is given only ordinary boxes.
  Model model{};
  std::string unavailable{};
  bool has_argmax = true;                 ///< If not, its calls have none.
  bool backward_repeats_forward = false;  ///< As automatic differentiation does, to find its own argmax.
  std::size_t scales_at_once = 1;
  // Each may be called from several threads at once.
  std::function<void(const ForwardCall&)> forward{};
  std::function<void(const BackwardCall&)> backward{};
};

}  // namespace halfcheck::verify::roi_pool
