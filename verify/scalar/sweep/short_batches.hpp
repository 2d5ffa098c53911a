#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "verify/scalar/sweep/sweep.hpp"

// A sweep's batches are long and even, so they never reach the code that a subject keeps for tails and small arrays.
// Short batches do, with a spread of the same domain.
namespace halfcheck::verify {

struct ShortBatches {
  std::vector<Packed> newly_wrong{};  ///< Inputs that the sweep had seen right.
  std::string diagnosis{};            ///< Empty if they found nothing, or if the tally shows a plainer cause.
  bool was_interrupted = false;
};

/// Amends the finished tally of `range`: a wrong result is a mismatch, and any that a long batch does not give enters
/// the digest. The batches depend on the domain alone, and not on the shard. Very long and misaligned batches follow,
/// and amend it only where they get an input wrong that was right so far.
ShortBatches run_short_batches(const Sweep& what, Range range, const RunContext& context, Tally& tally);

}  // namespace halfcheck::verify
