#pragma once

#include <functional>

#include "verify/operations/instance_norm/problem.hpp"

// An instance-norm kernel as a subject.
namespace halfcheck::verify::instance_norm {

/// Addresses are on the kernel's target. A backward call has the four gradients, and a forward call `output`.
struct NormCall {
  InstanceNorm norm{};
  Type type{};
  Type weights{};
  const void* input = nullptr;
  const void* scale = nullptr;
  const void* bias = nullptr;
  void* output = nullptr;
  const void* grad_output = nullptr;
  void* grad_input = nullptr;
  void* grad_scale = nullptr;
  void* grad_bias = nullptr;
};

/// It may be called from several threads at once. A device kernel works on `thread_stream()`.
using NormKernel = std::function<void(const NormCall&)>;

}  // namespace halfcheck::verify::instance_norm
