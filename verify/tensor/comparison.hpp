#pragma once

#include "verify/run/check.hpp"
#include "verify/tensor/launch.hpp"

// The equivalence of two kernels. The second takes the place of each case's judge, so every suite serves.
namespace halfcheck::verify {

/// Throws Refusal.
Launched launch_other(TensorCase tensor_case, Target target, const RunContext& context);

/// Whether the kernel takes the case, and the other too if there is one.
bool is_taken(const TensorCase& tensor_case, Target target, const RunContext& context);

/// From then on, an element is right if it has the bits of `other`.
void compare_with(Outputs other, TensorCase& tensor_case);

/// For a check whose kernel heeds TensorCall::is_for_other.
Check as_comparison(Check check);

}  // namespace halfcheck::verify
