#pragma once

#include "verify/operations/roi_pool/cases/cases.hpp"
#include "verify/operations/roi_pool/cases/gradient_cases.hpp"
#include "verify/operations/roi_pool/judge/outside_reads.hpp"
#include "verify/operations/roi_pool/kernel.hpp"
#include "verify/operations/shape_check.hpp"
#include "verify/run/run_context.hpp"
#include "verify/tensor/tensor_case.hpp"

// A kernel and some problems, as the tensor driver takes them.
namespace halfcheck::verify::roi_pool {

/// `outside_reads`, if given, reviews each case.
TensorSuite forward_suite(const Kernel& kernel, Cases cases, const RunContext& context,
                          OutsideReads* outside_reads = nullptr);
/// Runs the gradient cases, and names the fault that explains all that fail.
void run_backward_suite(const Kernel& kernel, std::vector<GradientCase> cases, DomainId domain,
                        const RunContext& context, Result& result);

/// One pass at one shape of the declared axes.
TensorCase case_at(const Kernel& kernel, bool is_backward, const CaseRequest& request);

}  // namespace halfcheck::verify::roi_pool
