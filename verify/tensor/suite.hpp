#pragma once

#include <vector>

#include "verify/run/run_context.hpp"
#include "verify/tensor/tensor_case.hpp"

namespace halfcheck::verify {

/// Drives cases that are judged on the host. Each is launched twice, on outputs with different fills.
/// An element's index is its case's number in the high 32 bits, and its own in the low.
void run_suite(const TensorSuite& suite, Target target, const RunContext& context, Result& result);

/// The same for cases whose outputs were made elsewhere.
void run_given(const std::vector<TensorCase>& cases, const RunContext& context, Result& result);

/// One case, outside any check. Its counts have the failing case.
CaseTally run_case(TensorCase tensor_case, Target target, const RunContext& context);

}  // namespace halfcheck::verify
