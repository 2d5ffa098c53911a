#pragma once

#include <cstdint>

#include "verify/run/run_context.hpp"
#include "verify/scalar/domain/domain.hpp"
#include "verify/scalar/operation/operation.hpp"
#include "verify/scalar/subject/subject.hpp"
#include "verify/scalar/tally/tally.hpp"

namespace halfcheck::verify {

/// Operation x rules x domain x subject.
struct Sweep {
  const Operation& operation;
  Rules rules;
  const Domain& domain;
  const Subject& subject;
};

/// Runs and judges the cases of `range`, or as many as an interrupt allows. Throws CudaError.
Tally sweep(const Sweep& what, Range range, const RunContext& context);

/// Two of the ways in which sweep() does it; staged_sweep.hpp has the third. All give the same tally.
Tally sweep_in_batches(const Sweep& what, Range range, const RunContext& context);
Tally sweep_fused(const Sweep& what, Range range, const RunContext& context);
/// As sweep_fused(), added to `total`. A tie that it has already met lets the interval test start at once.
void continue_fused(const Sweep& what, Range range, const RunContext& context, Tally& total);

/// Whether sweep_fused() can take this range: whole granules of a dense domain, for a subject that has the kernel.
bool can_fuse(const Sweep& what, Range range);

/// Whether a device subject gives these results, which ascend, in a batch of just their cases.
bool gives_again(const Sweep& what, const std::vector<Observation>& seen, const RunContext& context);

/// The subject's result for one input, computed alone.
std::uint64_t run_alone(const Operation& operation, const Subject& subject, Packed input, const RunContext& context);

}  // namespace halfcheck::verify
