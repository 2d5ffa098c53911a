#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "verify/scalar/sweep/short_plan.hpp"
#include "verify/scalar/sweep/sweep.hpp"

// A very long batch outruns a capped grid, and a misaligned one trips vector loads. Both hold the inputs of a plan.
namespace halfcheck::verify {

struct BatchFault {
  std::string cause{};
  std::uint64_t length = 0;
  bool overran = false;
  /// By position in the plan: results that the contract rejects, where it accepts those of the plain batch.
  std::map<std::uint64_t, std::uint64_t> wrong{};
};

/// Runs those that the subject takes. `plain` holds what it gave for the plan's inputs in one aligned batch.
std::vector<BatchFault> run_unusual_batches(const Sweep& what, const ShortPlan& plan,
                                            const std::vector<std::byte>& plain, const RunContext& context);

}  // namespace halfcheck::verify
