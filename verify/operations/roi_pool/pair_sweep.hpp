#pragma once

#include <optional>

#include "verify/operations/roi_pool/kernel.hpp"
#include "verify/report/report.hpp"
#include "verify/run/run_context.hpp"

namespace halfcheck::verify::roi_pool {

/// Ordered pairs of 16-bit floats through a two-cell window of a whole kernel: all 2^32 of them, or every second cell
/// against the boundary first cells and a seeded few.
struct PairSweep {
  Kernel before{};
  /// With a second kernel the sweep tests a claim: each keeps its own contract, and they differ just where is stated.
  std::optional<Kernel> after{};
  bool changes_up_to_lowest = false;
  bool stacked = false;
  /// It gets no more bins or channels than its other checks try, and may refuse them. On the host, where all pairs
  /// take minutes or hours, it gets them only at `deep`.
  bool is_users = false;

  bool visits_all(const RunOptions& options) const {
    const Level level = options.level_for(before.target);
    return is_users && before.target == Target::cpu ? level == Level::deep : level != Level::quick;
  }
};

/// Fills in `result`, with its status. The tensors are made and judged on the target, since they come to 40 GB.
/// A claim's classes count the pairs whose value changes, and those whose argmax does.
void run_pair_sweep(const PairSweep& sweep, const RunContext& context, Result& result);

}  // namespace halfcheck::verify::roi_pool
