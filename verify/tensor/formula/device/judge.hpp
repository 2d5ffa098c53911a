#pragma once

#include "verify/run/run_context.hpp"
#include "verify/tensor/formula/plan.hpp"
#include "verify/tensor/formula/problem.hpp"
#include "verify/tensor/tensor_case.hpp"

namespace halfcheck::verify::formula {

/// Judges given results on the context's GPU, as run_given() does on the host. Of tensors that lie there, the host sees
/// only what the oracle and the witnesses read.
void judge_on_device(Problem problem, const Precision& precision, Outputs outputs, const RunContext& context,
                     Result& result);

}  // namespace halfcheck::verify::formula
