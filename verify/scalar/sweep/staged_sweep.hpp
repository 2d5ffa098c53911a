#pragma once

#include "verify/scalar/sweep/sweep.hpp"

// The sweep of a device subject that has no fused kernel, such as a user's. It fills an array in device memory, and a
// fused kernel then judges that array. So no flag or macro of the subject's build can reach the reference.
namespace halfcheck::verify {

/// Whether there is a kernel that judges `operation`: it is built in, and has 2^32 or 2^48 inputs.
bool is_judged_on_device(const Operation& operation);

bool can_stage(const Sweep& what, Range range);

// These give the same tally as sweep_in_batches().
Tally sweep_staged(const Sweep& what, Range range, const RunContext& context);
/// For a subject that allocates its results. They are judged where they lie.
Tally sweep_allocating(const Sweep& what, Range range, const RunContext& context);

}  // namespace halfcheck::verify
