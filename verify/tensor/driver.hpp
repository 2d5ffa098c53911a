#pragma once

#include "verify/run/run_context.hpp"
#include "verify/report/report.hpp"
#include "verify/tensor/tensor_case.hpp"

namespace halfcheck::verify {

/// The one driver of all tensor checks. It runs each case with both fills, judges every element, has the oracle judge
/// the witnesses and a seeded sample again, plants a canary, and fills in `result` with its status.
/// An element's index is its case's number in the high 32 bits, and its own in the low.
void run_suite(const TensorSuite& suite, Target target, RunContext& context, Result& result);

}  // namespace halfcheck::verify
