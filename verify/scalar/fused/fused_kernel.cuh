#pragma once

#include <cstdint>

#include "verify/run/digest.hpp"
#include "verify/scalar/fused/device_tally.cuh"
#include "verify/scalar/fused/fused_judges.cuh"

// The fused sweep: subject, reference and digest in one kernel, with nothing but the tally written to memory.
//
// An index is (top, row, column), 16 bits each. A thread keeps eight columns and walks down the 64 rows of a granule,
// so all work that depends on the column alone leaves the loop, and work on the row is shared by eight cases.
//
// The subject's operands are loaded from a table in memory, while the reference uses the loop's counters. So no
// compiler stage can see what the subject is given, or merge any part of the two. An empty `asm` would not do:
// it is gone before ptxas runs.
namespace halfcheck::verify::fused {

inline constexpr std::uint32_t threads = digest_columns / columns_per_thread;
inline constexpr std::uint32_t blocks_per_granule = 65536 / digest_columns;
inline constexpr std::uint32_t rows_per_granule = 1U << (granule_bits - 16);

/// What a block's threads share for one row. It is worked out once, and costs each of them one load.
struct alignas(16) Row {
  std::uint32_t opaque;
  std::uint32_t key;
  float value;
  std::uint32_t has_resampled;
};

// NOLINTBEGIN(modernize-avoid-c-arrays): std::array has no device members
/// In place of a subject: the results that one has left in memory, aligned to 16 bytes.
template <class Word>
struct Recorded {
  struct alignas(columns_per_thread * sizeof(Word)) Pack {
    Word words[columns_per_thread];
  };
  const Pack* packs;
  std::uint32_t first;

  __device__ const Pack* at(std::uint32_t row, std::uint32_t column) const {
    return packs + (((row << 16) | column) - first) / columns_per_thread;
  }
};

/// A thread's results, row after row.
template <class Shape, class Subject>
class Source {
 public:
  __device__ Source(const Subject& subject, const FusedLaunch& launch, std::uint16_t top, std::uint32_t /*first_row*/,
                    std::uint32_t first_column)
      : subject_(subject), top_(launch.patterns[top]) {
    const uint4 loaded = *reinterpret_cast<const uint4*>(launch.patterns + first_column);
    memcpy(columns_, &loaded, sizeof loaded);
  }
  __device__ void start(std::uint32_t /*step*/, const Row& row) { row_ = static_cast<std::uint16_t>(row.opaque); }
  __device__ std::uint16_t operator()(std::uint32_t j) const {
    return call_at<Shape>(subject_, top_, row_, columns_[j]);
  }

 private:
  const Subject& subject_;  // NOLINT(cppcoreguidelines-avoid-const-or-ref-data-members): a kernel's own parameter
  std::uint16_t top_;
  std::uint16_t row_ = 0;
  std::uint16_t columns_[columns_per_thread];
};

/// Each row is loaded while the one before it is judged, from a cache into which it was fetched some rows earlier.
template <class Shape, class Word>
class Source<Shape, Recorded<Word>> {
 public:
  __device__ Source(const Recorded<Word>& recorded, const FusedLaunch& /*launch*/, std::uint16_t /*top*/,
                    std::uint32_t first_row, std::uint32_t first_column)
      : top_row_(recorded.at(first_row, first_column)), next_(*top_row_) {
    for (std::uint32_t step = 1; step < rows_ahead; ++step) prefetch(step);
  }
  __device__ void start(std::uint32_t step, const Row& /*row*/) {
    current_ = next_;
    if (step + 1 < rows_per_granule) next_ = *row_at(step + 1);
    if (step + rows_ahead < rows_per_granule) prefetch(step + rows_ahead);
  }
  __device__ std::uint16_t operator()(std::uint32_t j) const { return current_.words[j]; }

 private:
  using Pack = typename Recorded<Word>::Pack;
  static constexpr std::uint32_t rows_ahead = 4;

  __device__ const Pack* row_at(std::uint32_t step) const {
    return top_row_ + std::size_t{step} * (65536 / columns_per_thread);
  }
  __device__ void prefetch(std::uint32_t step) const { asm volatile("prefetch.global.L2 [%0];" : : "l"(row_at(step))); }

  const Pack* top_row_;
  Pack next_;
  Pack current_{};
};

/// `subject` maps operand words to a result word of at most 16 bits. `rules` returns the rules as a constant.
template <class Op, bool ByIntervals, class Subject, class ConstantRules>
__global__ void __launch_bounds__(threads, ByIntervals ? 4 : 0)
    sweep_kernel(FusedLaunch launch, Subject subject, ConstantRules rules) {
  using Shape = reference::ShapeOf<Op>;
  static_assert(Shape::Result::bits <= 16 && Shape::input_bits >= 32 && Shape::input_bits <= 48);
  using Judge = std::conditional_t<ByIntervals, IntervalJudge<Op>, ReferenceJudge<Op>>;

  const std::uint32_t granule = blockIdx.x / blocks_per_granule;
  const std::uint64_t granule_start = launch.first + (std::uint64_t{granule} << granule_bits);
  const auto top = static_cast<std::uint16_t>(Shape::input_bits > 32 ? granule_start >> 32 : 0);
  const std::uint32_t first_row = static_cast<std::uint32_t>(granule_start) >> 16;
  const std::uint32_t block_column = blockIdx.x % blocks_per_granule * digest_columns;
  const std::uint32_t first_column = block_column + threadIdx.x % threads * columns_per_thread;
  const auto index_at = [&](std::uint32_t row, std::uint32_t column) {
    return (std::uint64_t{top} << 32) | ((row << 16) | column);
  };

  const std::uint64_t resampled = launch.resample.near(granule_start);
  __shared__ BlockTally block;
  __shared__ Row rows[rows_per_granule];
  if (threadIdx.x == 0) block = {};
  if (threadIdx.x < rows_per_granule) {
    const std::uint32_t row = first_row + threadIdx.x;
    rows[threadIdx.x] = {launch.patterns[row], row_key(index_at(row, block_column)),
                         ByIntervals ? launch.values[row] : 0,
                         resampled - index_at(row, block_column) < digest_columns ? 1U : 0U};
  }
  __syncthreads();

  Source<Shape, Subject> result(subject, launch, top, first_row, first_column);
  std::uint32_t column_keys[columns_per_thread];
#pragma unroll
  for (std::uint32_t j = 0; j < columns_per_thread; ++j) {
    column_keys[j] = launch.column_keys[threadIdx.x * columns_per_thread + j];
  }

  Judge judge(launch, rules(), top, first_column);
  unsigned cases = 0;
  Counter digest = 0;
  constexpr int rows_at_once = ByIntervals ? 4 : 1;
#pragma unroll rows_at_once
  for (std::uint32_t step = 0; step < rows_per_granule; ++step) {
    const Row row = rows[step];
    result.start(step, row);
    typename Judge::Results got;
#pragma unroll
    for (std::uint32_t j = 0; j < columns_per_thread; j += 2) got.set(j, result(j), result(j + 1));
#pragma unroll
    for (std::uint32_t j = 0; j < columns_per_thread; ++j) {
      digest += keyed_term(row.key, column_keys[j], got[j]);
      ++cases;
    }
    const std::uint32_t doubts = judge.doubts(first_row + step, row.value, got);
    if ((doubts | row.has_resampled) == 0) [[likely]]
      continue;

    const uint4 results = got.packed();
    if (row.has_resampled != 0 && (resampled & 0xffffU) - first_column < columns_per_thread)
      keep_resampled(results, resampled, launch.tally->resampled[granule]);
    if (!judge.passes(doubts, row.value, got)) {
      examine<Op>(rules(), index_at(first_row + step, first_column), results, block, *launch.tally);
    }
  }
  publish(launch, granule_start, block, cases, digest + judge.further_digest(), judge.rounding_error());
}
// NOLINTEND(modernize-avoid-c-arrays)

template <class Op, bool ByIntervals, class Subject, class ConstantRules>
void launch_sweep(const FusedLaunch& launch, Subject subject, ConstantRules rules) {
  sweep_kernel<Op, ByIntervals>
      <<<launch.granules * blocks_per_granule, threads, 0, cudaStreamPerThread>>>(launch, subject, rules);
}

}  // namespace halfcheck::verify::fused
