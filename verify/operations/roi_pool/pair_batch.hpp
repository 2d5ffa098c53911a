#pragma once

#include <cstdint>

#include <halfcheck/config.hpp>

#include "verify/run/digest.hpp"

// Ordered pairs of 16-bit floats as two-cell windows: how a batch of them is laid out, filled and judged, on either
// target. A plane holds rows of 64 windows. The reference uses integers alone.
namespace halfcheck::verify::roi_pool {

inline constexpr int pairs_per_row = 64;

struct PairResult {
  std::uint16_t value;
  std::int32_t argmax;
};

/// One kernel's outputs, and the value from which its maximum starts.
struct PairOutputs {
  std::uint16_t* values = nullptr;
  std::int32_t* argmax = nullptr;  ///< Null if it has none.
  std::uint16_t start = 0;

  HALFCHECK_HOST_DEVICE PairResult at(std::uint32_t i) const { return {values[i], argmax != nullptr ? argmax[i] : 0}; }
};

struct PairTally {
  std::uint64_t cases = 0;
  std::uint64_t mismatches = 0;
  std::uint64_t value_changes = 0;
  std::uint64_t argmax_changes = 0;
  std::uint64_t digest = 0;

  HALFCHECK_HOST_DEVICE void add(const PairTally& other) {
    cases += other.cases;
    mismatches += other.mismatches;
    value_changes += other.value_changes;
    argmax_changes += other.argmax_changes;
    digest += other.digest;
  }
};

struct PairBatch {
  static constexpr int nan_rank = 0x8000;

  std::uint32_t first = 0;  ///< The first pair, as a * 2^16 + b.
  std::uint32_t count = 0;
  std::uint32_t per_plane = 0;  ///< A power of two.
  bool stacked = false;         ///< A window is one cell above another, rather than beside it.
  std::uint16_t infinity = 0;
  bool nan_wins = false;
  bool any_tied_zero = false;
  std::uint16_t* input = nullptr;
  PairOutputs before{};
  PairOutputs after{};  ///< Null unless the batch tests a claim about a change.
  /// The claim: results change on just the windows in which no cell exceeds -65504. Otherwise, on none.
  bool changes_up_to_lowest = false;

  HALFCHECK_HOST_DEVICE std::uint16_t a(std::uint32_t i) const { return static_cast<std::uint16_t>((first + i) >> 16); }
  HALFCHECK_HOST_DEVICE std::uint16_t b(std::uint32_t i) const { return static_cast<std::uint16_t>(first + i); }

  /// Where in its plane the first (0) or second (1) cell of window `i` lies.
  HALFCHECK_HOST_DEVICE std::int32_t cell(std::uint32_t i, int which) const {
    const auto window = static_cast<std::int32_t>(i & (per_plane - 1));
    return stacked ? 2 * window - window % pairs_per_row + which * pairs_per_row : 2 * window + which;
  }

  HALFCHECK_HOST_DEVICE int rank(std::uint16_t bits) const {
    const int magnitude = bits & 0x7fff;
    if (magnitude > infinity) return nan_wins ? nan_rank : -nan_rank;
    return bits == magnitude ? magnitude : -magnitude;
  }

  HALFCHECK_HOST_DEVICE PairResult expected(std::uint32_t i, std::uint16_t start) const {
    const bool second = rank(b(i)) > rank(a(i));
    const std::uint16_t best = second ? b(i) : a(i);
    return rank(best) > rank(start) ? PairResult{best, cell(i, second ? 1 : 0)} : PairResult{start, -1};
  }

  /// Each output starts as the complement of what it should be, so one that is left unwritten is wrong.
  HALFCHECK_HOST_DEVICE void poison(std::uint32_t i, const PairOutputs& outputs) const {
    const PairResult want = expected(i, outputs.start);
    outputs.values[i] = static_cast<std::uint16_t>(~want.value);
    if (outputs.argmax != nullptr) outputs.argmax[i] = ~want.argmax;
  }

  HALFCHECK_HOST_DEVICE void fill(std::uint32_t i) const {
    std::uint16_t* plane = input + 2 * (i & ~(per_plane - 1));
    plane[cell(i, 0)] = a(i);
    plane[cell(i, 1)] = b(i);
    poison(i, before);
    if (after.values != nullptr) poison(i, after);
  }

  HALFCHECK_HOST_DEVICE bool is_right(std::uint32_t i, const PairOutputs& outputs, PairResult got) const {
    const PairResult want = expected(i, outputs.start);
    const bool same_argmax = outputs.argmax == nullptr || got.argmax == want.argmax;
    if (got.value == want.value && same_argmax) return true;
    // The contract may leave open which NaN or which zero wins.
    const int best = rank(want.value);
    if (best != nan_rank && !(any_tied_zero && best == 0)) return false;
    const bool is_tied = got.argmax == cell(i, 1) && rank(b(i)) == best;
    return rank(got.value) == best && (best == nan_rank || got.value == a(i) || got.value == b(i)) &&
           (same_argmax || is_tied);
  }

  /// The digest is that of the last kernel. An argmax here is below 2^13, so it shares a word with its value.
  HALFCHECK_HOST_DEVICE PairTally judge(std::uint32_t i) const {
    const PairResult old = before.at(i);
    const bool is_claim = after.values != nullptr;
    const PairResult now = is_claim ? after.at(i) : old;
    const bool value_changed = now.value != old.value;
    const bool argmax_changed = now.argmax != old.argmax;
    const bool stated = changes_up_to_lowest && rank(a(i)) <= -0x7bff && rank(b(i)) <= -0x7bff;
    const bool right = is_right(i, before, old) &&
                       (!is_claim || (is_right(i, after, now) && (value_changed || argmax_changed) == stated));
    return {1, right ? 0U : 1U, value_changed ? 1U : 0U, argmax_changed ? 1U : 0U,
            digest_term(first + i, static_cast<std::uint32_t>(now.argmax) << 16 | now.value, 32)};
  }
};

// These enqueue on `cudaStreamPerThread`. `tally` is device memory, and is added to.
void fill_on_device(const PairBatch& batch);
void judge_on_device(const PairBatch& batch, PairTally* tally);

}  // namespace halfcheck::verify::roi_pool
