#pragma once

#include <cstdint>

#include "verify/scalar/diagnosis/fault_model.hpp"
#include "verify/scalar/sweep/sweep.hpp"

namespace halfcheck::verify {

/// A model, and what a sweep of the subject against it found.
struct Fit {
  FaultModel model;
  Tally tally;

  /// A NaN that is lost can turn into anything, so it is no part of any model. Its region counts it exactly.
  std::uint64_t lost_nans() const {
    return model.rules.canonical_nan || model.is_another_operation ? 0 : tally.mismatches_in(Region::nan_result);
  }
  std::uint64_t unexplained() const { return tally.mismatches - lost_nans(); }
};

/// The model that leaves the fewest cases of `range` unexplained. `tally` is that of the failed sweep of `range`.
/// If no model does better than the contract, it is the contract.
Fit best_fit(const Sweep& what, Range range, const Tally& tally, const RunContext& context);

}  // namespace halfcheck::verify
