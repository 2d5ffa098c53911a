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
  unsigned cases;
  unsigned mismatches;
  unsigned not_finite;
  unsigned rounding_error;
  unsigned histogram[histogram_bins];
  unsigned by_region[region_count];
};

/// Keeps the greatest keys in descending order: each slot keeps the greater of two, and passes the other on.
__device__ inline void offer_witness(Counter* slots, Counter key) {
  if (key <= *static_cast<volatile Counter*>(&slots[max_witnesses - 1])) return;
  for (std::size_t slot = 0; slot < max_witnesses && key != 0; ++slot) key = min(key, atomicMax(&slots[slot], key));
}

/// Each is read first, since few mismatches move an end.
__device__ inline void widen_box(Type operand, int arity, Packed input, DeviceTally& tally) {
  auto& box = tally.boxes[box_of(operand, arity, input)];
  for (int k = 0; k < arity; ++k) {
    const auto bits = static_cast<unsigned>(operand_of(operand, arity, input, k));
    if (~bits > box[k][0]) atomicMax(&box[k][0], ~bits);
    if (bits > box[k][1]) atomicMax(&box[k][1], bits);
  }
}

__device__ __noinline__ inline void record(Type operand, int arity, Type type, const Rules& rules, std::uint64_t index,
                                           std::uint32_t got, const Expectation& want, BlockTally& block,
                                           DeviceTally& tally) {
  const Verdict verdict = judge(type, rules, got, want);
  if (verdict.same) {
    if (want.error != 0 && want.error > atomicMax(&block.rounding_error, want.error)) {
      atomicMax(&tally.rounding_error, Counter{want.error});  // at once, since other blocks' uses_intervals wait for it
    }
    return;
  }
  const Counter complement = ~static_cast<std::uint32_t>(index);
  atomicAdd(&block.histogram[verdict.bin()], 1U);
  const Counter worst = (Counter{__float_as_uint(verdict.ulp) + 1} << 32) | complement;
  // Each is read first, since neighbouring cases nearly always hit the same word.
  if (verdict.ulp >= 0 && worst > block.worst) atomicMax(&block.worst, worst);
  unsigned& error = tally.errors[error_bin(operand.bits, arity, index)];
  if (verdict.ulp > __uint_as_float(error)) atomicMax(&error, __float_as_uint(verdict.ulp));
  if (verdict.accepted) return;
  const std::uint32_t cell = map_cell(operand.bits, arity, index);
  if ((tally.failure_map[cell / 32] >> (cell % 32) & 1U) == 0)
    atomicOr(&tally.failure_map[cell / 32], 1U << (cell % 32));
  widen_box(operand, arity, index, tally);
  atomicAdd(&block.mismatches, 1U);
  if (is_wrongly_not_finite(type, got, want.bits)) atomicAdd(&block.not_finite, 1U);
  atomicAdd(&block.by_region[static_cast<int>(region_of(operand, arity, index, type, want))], 1U);
  offer_witness(static_cast<Counter*>(tally.witnesses), (complement << 32) | (want.bits << 16) | got);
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

/// The slow path, for a thread's eight results when any of them lacks the expected bits.
template <class Op>
__device__ __noinline__ void examine(Rules rules, std::uint64_t first, uint4 results, BlockTally& block,
                                     DeviceTally& tally) {
  using Shape = reference::ShapeOf<Op>;
  constexpr Type operand = Shape::template Operand<0>::type;
  constexpr Type type = Shape::Result::type;
  const reference::UnderRules<Op> expect{reference::PreparedRules(rules)};
#pragma unroll 1
  for (std::uint32_t j = 0; j < columns_per_thread; ++j) {
    record(operand, Shape::arity, type, rules, first + j, result_at(results, j), expect.in_full(first + j), block,
           tally);
  }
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
