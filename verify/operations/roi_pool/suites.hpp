#pragma once

#include "verify/operations/roi_pool/cases/cases.hpp"
#include "verify/operations/roi_pool/cases/gradient_cases.hpp"
#include "verify/operations/roi_pool/judge/outside_reads.hpp"
#include "verify/operations/roi_pool/kernel.hpp"
#include "verify/run/run_context.hpp"
#include "verify/tensor/tensor_case.hpp"

// A kernel and some problems, as the tensor driver takes them.
namespace halfcheck::verify::roi_pool {

/// `outside_reads`, if given, reviews each case.
TensorSuite forward_suite(const Kernel& kernel, Cases cases, OutsideReads* outside_reads = nullptr);
TensorSuite backward_suite(const Kernel& kernel, std::vector<GradientCase> cases, DomainId domain);

/// One pass at one shape of the declared axes.
TensorCase ordinary_case(const Kernel& kernel, bool is_backward, const Extents& shape, std::uint64_t seed);

}  // namespace halfcheck::verify::roi_pool
