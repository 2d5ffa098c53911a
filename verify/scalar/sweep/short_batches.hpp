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
  std::size_t length = 0;             ///< The shortest batch that got one of them wrong.
  bool repeats = true;                ///< False if one of them is now wrong in a long batch too.
  bool was_interrupted = false;

  std::string diagnosis() const;
};

/// Amends the finished tally of `range`: a wrong result is a mismatch, and any that a long batch does not give enters
/// the digest. The batches depend on the domain alone, and not on the shard.
ShortBatches run_short_batches(const Sweep& what, Range range, const RunContext& context, Tally& tally);

}  // namespace halfcheck::verify
