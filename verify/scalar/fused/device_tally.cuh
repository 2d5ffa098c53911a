#pragma once

#include <cstdint>

#include "verify/scalar/fused/fused_launch.hpp"
#include "verify/scalar/reference/expectation.hpp"

// How the threads of the fused kernel count what they find: first in their block, then in the launch's DeviceTally.
namespace halfcheck::verify::fused {

inline constexpr std::uint32_t columns_per_thread = 8;

using Counter = DeviceTally::Counter;

/// One block's findings, in shared memory.
// NOLINTBEGIN(modernize-avoid-c-arrays): std::array has no device members
struct BlockTally {
  Counter digest;
  Counter worst;
  Counter witness_bar;
  unsigned cases;
  unsigned mismatches;
  unsigned not_finite;
  unsigned rounding_error;
  unsigned histogram[histogram_bins];
  unsigned by_region[region_count];
};

/// Keeps the greatest keys in descending order: each slot keeps the greater of two, and passes the other on.
/// `bar` is the last slot as the block last saw it: all blocks would queue to read the slot itself.
__device__ inline void offer_witness(Counter* slots, Counter key, Counter& bar) {
  if (key <= bar) return;
  const Counter last = *static_cast<volatile Counter*>(&slots[max_witnesses - 1]);
  bar = last;
  if (key <= last) return;
  for (std::size_t slot = 0; slot < max_witnesses && key != 0; ++slot) key = min(key, atomicMax(&slots[slot], key));
}

/// Of a thread's eight results, which come two to a word, the one at `index`.
__device__ inline std::uint32_t result_at(uint4 results, std::uint64_t index) {
  const std::uint32_t j = static_cast<std::uint32_t>(index) % columns_per_thread;
  const uint2 four = j < 4 ? uint2{results.x, results.y} : uint2{results.z, results.w};
  return ((j % 4 < 2 ? four.x : four.y) >> (j % 2 * 16)) & 0xffffU;
}

__device__ inline void keep_resampled(uint4 results, std::uint64_t index, Counter& slot) {
  slot = 0x10000U | result_at(results, index);
}

/// Adds the mismatches from `least` to `most`, which differ in their last operand alone. Each end is read first, since
/// few mismatches move it.
__device__ inline void widen_box(Type operand, int arity, Packed least, Packed most, DeviceTally& tally) {
  auto& box = tally.boxes[box_of(operand, arity, least)];
  for (int k = 0; k < arity; ++k) {
    const unsigned low = ~static_cast<unsigned>(operand_of(operand, arity, least, k));
    const auto high = static_cast<unsigned>(operand_of(operand, arity, most, k));
    if (low > box[k][0]) atomicMax(&box[k][0], low);
    if (high > box[k][1]) atomicMax(&box[k][1], high);
  }
}

/// Judges and counts a thread's eight results from index `first` on, where `expect(j)` is what result j should be. The
/// eight share a cell of each map, so only what is counted is written case by case.
template <class Expect>
__device__ void record(Type operand, int arity, Type type, const Rules& rules, std::uint64_t first, uint4 results,
                       const Expect& expect, BlockTally& block, DeviceTally& tally) {
  const std::uint32_t complement = ~static_cast<std::uint32_t>(first);
  std::uint32_t rounding_error = 0;
  Counter worst = 0;
  unsigned wrong = 0;
#pragma unroll 1
  for (std::uint32_t j = 0; j < columns_per_thread; ++j) {
    const std::uint32_t got = result_at(results, j);
    const Expectation want = expect(j);
    const Verdict verdict = judge(type, rules, got, want);
    if (verdict.same) {
      rounding_error = max(rounding_error, want.error);
      continue;
    }
    atomicAdd(&block.histogram[verdict.bin()], 1U);
    if (verdict.ulp >= 0) worst = max(worst, (Counter{__float_as_uint(verdict.ulp) + 1} << 32) | (complement - j));
    if (verdict.accepted) continue;
    wrong |= 1U << j;
    atomicAdd(&block.mismatches, 1U);
    if (is_wrongly_not_finite(type, got, want.bits)) atomicAdd(&block.not_finite, 1U);
    atomicAdd(&block.by_region[static_cast<int>(region_of(operand, arity, first | j, type, want))], 1U);
    offer_witness(static_cast<Counter*>(tally.witnesses), (Counter{complement - j} << 32) | (want.bits << 16) | got,
                  block.witness_bar);
  }
  if (rounding_error != 0 && rounding_error > atomicMax(&block.rounding_error, rounding_error)) {
    atomicMax(&tally.rounding_error, Counter{rounding_error});  // at once, since other blocks' judges wait for it
  }
  // Each is read first, since neighbouring cases nearly always hit the same word.
  if (worst > block.worst) atomicMax(&block.worst, worst);
  unsigned& error = tally.errors[error_bin(operand.bits, arity, first)];
  if (const auto ulp = static_cast<unsigned>(worst >> 32); ulp > error + 1) atomicMax(&error, ulp - 1);
  if (wrong == 0) return;
  const std::uint32_t cell = map_cell(operand.bits, arity, first);
  if ((tally.failure_map[cell / 32] >> (cell % 32) & 1U) == 0)
    atomicOr(&tally.failure_map[cell / 32], 1U << (cell % 32));
  // Only the first can have a zero or an infinity, and so a box of its own.
  if ((wrong & 1U) != 0) widen_box(operand, arity, first, first, tally);
  if (const auto rest = static_cast<int>(wrong & ~1U); rest != 0)
    widen_box(operand, arity, first | (__ffs(rest) - 1), first | (31 - __clz(rest)), tally);
}

/// The slow path, for a thread's eight results when any of them lacks the expected bits.
template <class Op>
__device__ __noinline__ void examine(Rules rules, std::uint64_t first, uint4 results, BlockTally& block,
                                     DeviceTally& tally) {
  using Shape = reference::ShapeOf<Op>;
  constexpr Type operand = Shape::template Operand<0>::type;
  constexpr Type type = Shape::Result::type;
  const reference::UnderRules<Op> expect{reference::PreparedRules(rules)};
  record(
      operand, Shape::arity, type, rules, first, results, [&](std::uint32_t j) { return expect.in_full(first | j); },
      block, tally);
}

__device__ inline void publish(const FusedLaunch& launch, std::uint64_t index, BlockTally& block, unsigned cases,
                               Counter digest, unsigned rounding_error) {
  for (int distance = 16; distance > 0; distance /= 2) {
    cases += __shfl_xor_sync(~0U, cases, distance);
    digest += __shfl_xor_sync(~0U, digest, distance);
    rounding_error = max(rounding_error, __shfl_xor_sync(~0U, rounding_error, distance));
  }
  if (threadIdx.x % 32 == 0) {
    atomicAdd(&block.cases, cases);
    atomicAdd(&block.digest, digest);
    atomicMax(&block.rounding_error, rounding_error);
  }
  __syncthreads();
  DeviceTally& tally = *launch.tally;
  if (threadIdx.x < histogram_bins && block.histogram[threadIdx.x] != 0) {
    atomicAdd(&tally.histogram[threadIdx.x], Counter{block.histogram[threadIdx.x]});
  }
  if (threadIdx.x < region_count && block.by_region[threadIdx.x] != 0) {
    atomicAdd(&tally.by_region[threadIdx.x], Counter{block.by_region[threadIdx.x]});
  }
  if (threadIdx.x != 0) return;
  atomicAdd(&tally.cases, Counter{block.cases});
  atomicAdd(&tally.region_digests[index >> launch.region_bits], block.digest);
  atomicMax(&tally.rounding_error, Counter{block.rounding_error});
  if (block.mismatches != 0) atomicAdd(&tally.mismatches, Counter{block.mismatches});
  if (block.not_finite != 0) atomicAdd(&tally.not_finite, Counter{block.not_finite});
  if (block.worst != 0) atomicMax(&tally.worst, block.worst);
}

// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace halfcheck::verify::fused
