#pragma once

#include <memory>

#include "verify/operations/roi_pool/kernel.hpp"
#include "verify/run/run_context.hpp"
#include "verify/tensor/tensor_case.hpp"

// From a kernel and a problem to its launch. Every box reaches the kernel as it is.
namespace halfcheck::verify::roi_pool {

// These give a case its inputs, outputs and launch.
void set_forward_launch(const Kernel& kernel, const std::shared_ptr<const Problem>& problem, TensorCase& tensor_case);
void set_backward_launch(const Kernel& kernel, const Problem& problem, const Tensor& grad_output, const Tensor& argmax,
                         TensorCase& tensor_case);

// One launch, unjudged. These throw std::runtime_error if the kernel writes where it must not.

/// The values and the argmax.
Outputs run_forward(const Kernel& kernel, const Problem& problem, const RunContext& context);
Tensor run_backward(const Kernel& kernel, const Problem& problem, const Tensor& grad_output, const Tensor& argmax,
                    const RunContext& context);

}  // namespace halfcheck::verify::roi_pool
