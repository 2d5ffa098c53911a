#pragma once

#include "verify/engine/run_context.hpp"
#include "verify/roi_pool/cases.hpp"
#include "verify/roi_pool/gradient_cases.hpp"
#include "verify/roi_pool/kernel.hpp"
#include "verify/roi_pool/strays.hpp"
#include "verify/tensor/tensor_case.hpp"

// A kernel and some problems, as the tensor driver takes them.
namespace halfcheck::verify::roi_pool {

/// `strays`, if given, reviews each case.
TensorSuite forward_suite(const Kernel& kernel, Cases cases, Strays* strays = nullptr);
TensorSuite backward_suite(const Kernel& kernel, std::vector<GradientCase> cases, DomainId domain);

}  // namespace halfcheck::verify::roi_pool
