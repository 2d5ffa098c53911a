#pragma once

#include <functional>
#include <span>

#include "verify/mma/cases.hpp"
#include "verify/run/digest.hpp"
#include "verify/run/run_context.hpp"

namespace halfcheck::verify::mma {

struct Tally {
  std::uint64_t cases = 0;
  std::uint64_t mismatches = 0;
  std::uint64_t not_finite = 0;
  std::uint64_t digest = 0;
  std::uint64_t first_wrong = UINT64_MAX;
};

/// Some tiles, and the model that judges them.
struct Batch {
  Cases cases;
  Parameters model;
  std::uint64_t first_tile = 0;
  std::uint32_t tiles = 1;
  std::uint64_t canary = UINT64_MAX;  ///< The case whose result is corrupted before it is judged.

  HALFCHECK_HOST_DEVICE void judge(const Instruction& instruction, std::uint64_t index, std::uint32_t got,
                                   std::uint32_t want, Tally& tally) const {
    const Format format = instruction.accumulator.format;
    if (index == canary) got = format.is_nan(got) ? 0 : got ^ 1;
    ++tally.cases;
    tally.digest += digest_term(index, got, format.width());
    if (is_same(instruction, got, want)) return;
    ++tally.mismatches;
    tally.not_finite += format.is_finite(got) ? 0 : 1;
    tally.first_wrong = std::min(tally.first_wrong, index);
  }
};

/// Computes a batch, and judges it on the spot. It also gives the results, unless their span is empty.
using Subject = std::function<Tally(const Batch&, std::span<std::uint32_t> results)>;

/// The model's results for a batch, by the fast reference.
std::vector<std::uint32_t> expected_results(const Instruction& instruction, const Batch& batch, int threads);

DotProduct operands_of(const Instruction& instruction, const Batch& batch, std::uint64_t index);

void run_sweep(const Instruction& instruction, const Architecture& architecture, Suite suite, const Subject& subject,
               const RunContext& context, Result& result);

}  // namespace halfcheck::verify::mma
