#pragma once

#include <cstdint>

#include "verify/engine/digest.hpp"
#include "verify/engine/fused_launch.hpp"
#include "verify/reference/expectation.hpp"

// The fused sweep: subject, reference and digest in one kernel, with nothing but the tally written to memory.
//
// An index is (top, row, column), 16 bits each. A thread keeps eight columns and walks down the 64 rows of a granule,
// so all work that depends on the column alone leaves the loop, and work on the row is shared by eight cases.
//
// The subject's operands are loaded from a table in memory, while the reference uses the loop's counters. So no
// compiler stage can see what the subject is given, or merge any part of the two. An empty `asm` would not do:
// it is gone before ptxas runs.
namespace halfcheck::verify::fused {

inline constexpr std::uint32_t columns_per_thread = 8;
inline constexpr std::uint32_t threads = digest_columns / columns_per_thread;
inline constexpr std::uint32_t blocks_per_granule = 65536 / digest_columns;
inline constexpr std::uint32_t rows_per_granule = 1U << (granule_bits - 16);
inline constexpr unsigned whole_warp = 0xffffffffU;

using Counter = DeviceTally::Counter;

/// One block's findings, in shared memory.
// NOLINTBEGIN(modernize-avoid-c-arrays): std::array has no device members
struct BlockTally {
  Counter digest;
  Counter worst;
  unsigned cases;
  unsigned mismatches;
  unsigned rounding_error;
  unsigned histogram[histogram_bins];
};

/// Keeps the greatest keys in descending order: each slot keeps the greater of two, and passes the other on.
__device__ inline void offer_witness(Counter* slots, Counter key) {
  if (key <= *static_cast<volatile Counter*>(&slots[max_witnesses - 1])) return;
  for (std::size_t slot = 0; slot < max_witnesses && key != 0; ++slot) key = min(key, atomicMax(&slots[slot], key));
}

__device__ __noinline__ inline void record(Type type, const Rules& rules, std::uint64_t index, std::uint32_t got,
                                           const Expectation& want, BlockTally& block, DeviceTally& tally) {
  const Verdict verdict = judge(type, rules, got, want);
  if (verdict.same) {
    if (want.error > block.rounding_error) atomicMax(&block.rounding_error, want.error);
    return;
  }
  const Counter complement = ~static_cast<std::uint32_t>(index);
  atomicAdd(&block.histogram[verdict.bin()], 1U);
  const Counter worst = (Counter{__float_as_uint(verdict.ulp) + 1} << 32) | complement;
  if (verdict.ulp >= 0 && worst > block.worst) atomicMax(&block.worst, worst);
  if (verdict.accepted) return;
  atomicAdd(&block.mismatches, 1U);
  offer_witness(static_cast<Counter*>(tally.witnesses), (complement << 32) | 0x10000U | got);
}

/// The slow path, for a thread's eight results when any of them lacks the expected bits. They come two to a word.
template <class Op>
__device__ __noinline__ void examine(Rules rules, std::uint64_t first, uint4 results, BlockTally& block,
                                     DeviceTally& tally) {
  constexpr Type type = reference::ResultOf<Op>::type;
  const reference::UnderRules<Op> expect{reference::PreparedRules(rules)};
  const unsigned words[] = {results.x, results.y, results.z, results.w};
#pragma unroll 1
  for (std::uint32_t j = 0; j < columns_per_thread; ++j) {
    record(type, rules, first + j, (words[j / 2] >> (j % 2 * 16)) & 0xffffU, expect.in_full(first + j), block, tally);
  }
}

__device__ inline void publish(const FusedLaunch& launch, std::uint64_t index, BlockTally& block, unsigned cases,
                               Counter digest, unsigned rounding_error) {
  for (int distance = 16; distance > 0; distance /= 2) {
    cases += __shfl_xor_sync(whole_warp, cases, distance);
    digest += __shfl_xor_sync(whole_warp, digest, distance);
    rounding_error = max(rounding_error, __shfl_xor_sync(whole_warp, rounding_error, distance));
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
  if (threadIdx.x != 0) return;
  atomicAdd(&tally.cases, Counter{block.cases});
  atomicAdd(&tally.region_digests[index >> launch.region_bits], block.digest);
  atomicMax(&tally.rounding_error, Counter{block.rounding_error});
  if (block.mismatches != 0) atomicAdd(&tally.mismatches, Counter{block.mismatches});
  if (block.worst != 0) atomicMax(&tally.worst, block.worst);
}

/// `subject` maps operand words to a result word of at most 16 bits. `rules` returns the rules as a constant.
template <class Op, class Subject, class ConstantRules>
__global__ void __launch_bounds__(threads) sweep_kernel(FusedLaunch launch, Subject subject, ConstantRules rules) {
  using Shape = reference::ShapeOf<Op>;
  static_assert(Shape::Result::bits <= 16 && Shape::input_bits >= 32 && Shape::input_bits <= 48);
  const reference::UnderRules<Op> expect{reference::PreparedRules(rules())};

  __shared__ BlockTally block;
  if (threadIdx.x == 0) block = {};
  __syncthreads();

  const std::uint32_t granule = blockIdx.x / blocks_per_granule;
  const std::uint64_t granule_start = launch.first + (std::uint64_t{granule} << granule_bits);
  const std::uint64_t top = Shape::input_bits > 32 ? granule_start >> 32 : 0;
  const std::uint32_t first_row = static_cast<std::uint32_t>(granule_start) >> 16;
  const std::uint32_t block_column = blockIdx.x % blocks_per_granule * digest_columns;
  const std::uint32_t first_column = block_column + threadIdx.x % threads * columns_per_thread;
  const auto join = [](std::uint64_t high, std::uint32_t middle, std::uint32_t low) {
    return (high << 32) | ((middle << 16) | low);
  };

  const std::uint64_t resampled = launch.resample.near(granule_start);
  const bool owns_resampled = resampled >> granule_bits == granule_start >> granule_bits &&
                              (resampled & 0xffffU) - first_column < columns_per_thread;
  const std::uint32_t resampled_row = owns_resampled ? static_cast<std::uint32_t>(resampled) >> 16 : ~0U;

  const std::uint64_t opaque_top = launch.patterns[top];
  std::uint32_t opaque_columns[columns_per_thread];
  std::uint32_t column_keys[columns_per_thread];
#pragma unroll
  for (std::uint32_t j = 0; j < columns_per_thread; ++j) {
    opaque_columns[j] = launch.patterns[first_column + j];
    column_keys[j] = column_key(first_column + j);
  }

  unsigned cases = 0;
  Counter digest = 0;
  unsigned rounding_error = 0;
#pragma unroll 1
  for (std::uint32_t row = first_row; row < first_row + rows_per_granule; ++row) {
    const std::uint32_t opaque_row = __ldg(&launch.patterns[row]);
    const std::uint32_t key = row_key(join(top, row, block_column));
    std::uint32_t got[columns_per_thread];
    std::uint32_t difference = 0;
    std::uint32_t error = rounding_error;
#pragma unroll
    for (std::uint32_t j = 0; j < columns_per_thread; ++j) {
      got[j] = Shape::unpack(join(opaque_top, opaque_row, opaque_columns[j]), subject);
      const auto want = Shape::unpack(join(top, row, first_column + j), expect);
      difference |= got[j] ^ want.bits;
      error = max(error, want.error);
      digest += keyed_term(key, column_keys[j], got[j]);
      ++cases;
    }
    if (difference == 0 && row != resampled_row) {
      rounding_error = error;
      continue;
    }
    const uint4 results{got[0] | (got[1] << 16), got[2] | (got[3] << 16), got[4] | (got[5] << 16),
                        got[6] | (got[7] << 16)};
    examine<Op>(rules(), join(top, row, first_column), results, block, *launch.tally);
#pragma unroll
    for (std::uint32_t j = 0; j < columns_per_thread; ++j) {
      if (join(top, row, first_column + j) == resampled) launch.tally->resampled[granule] = 0x10000U | got[j];
    }
  }
  publish(launch, granule_start, block, cases, digest, rounding_error);
}
// NOLINTEND(modernize-avoid-c-arrays)

template <class Op, class Subject, class ConstantRules>
void launch_sweep(const FusedLaunch& launch, Subject subject, ConstantRules rules) {
  sweep_kernel<Op><<<launch.granules * blocks_per_granule, threads, 0, cudaStreamPerThread>>>(launch, subject, rules);
}

}  // namespace halfcheck::verify::fused
