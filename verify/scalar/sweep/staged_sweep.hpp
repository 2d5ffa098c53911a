#pragma once

#include "verify/scalar/sweep/sweep.hpp"

// The sweep of a device subject that has no fused kernel, such as a user's. It fills an array in device memory, and a
// fused kernel then judges that array. So no flag or macro of the subject's build can reach the reference.
namespace halfcheck::verify {

/// Whether it has 2^32 or 2^48 inputs, and results that the fused kernel can hold.
bool fits_slabs(const Signature& signature);

/// Whether there is a kernel that judges `operation`: it fits slabs, and is built in or is another device subject.
bool is_judged_on_device(const Operation& operation);

bool can_stage(const Sweep& what, Range range);

/// It gives the same tally as sweep_in_batches().
Tally sweep_staged(const Sweep& what, Range range, const RunContext& context);

}  // namespace halfcheck::verify
