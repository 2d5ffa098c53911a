#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "verify/operations/roi_pool/reference/model.hpp"
#include "verify/operations/roi_pool/reference/problem.hpp"
#include "verify/run/device/device.hpp"

// A ROI pool under test. Addresses are on its target, and a device kernel enqueues its work on `cudaStreamPerThread`.
namespace halfcheck::verify::roi_pool {

struct ForwardCall {
  RoiPoolShape shape;
  double scale;
  Type box_type;
  const void* boxes;
  const void* input;
  void* output;
  std::int32_t* argmax;
  bool may_refuse = false;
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
  bool may_refuse = false;
};

struct Kernel {
  Target target = Target::cpu;
  Type type = F16::type;
  /// What it claims. Unless it opts in with `invalid_boxes_are_empty`, it is given only ordinary boxes.
  Model model{};
  std::string unavailable{};
  bool has_argmax = true;                 ///< If not, its calls have none.
  bool backward_repeats_forward = false;  ///< As automatic differentiation does, to find its own argmax.
  // Each may be called from several threads at once.
  std::function<void(const ForwardCall&)> forward{};
  std::function<void(const BackwardCall&)> backward{};
};

}  // namespace halfcheck::verify::roi_pool
