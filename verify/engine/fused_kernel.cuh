#pragma once

#include <cstdint>

#include "verify/engine/device_tally.cuh"
#include "verify/engine/digest.hpp"
#include "verify/engine/screen.cuh"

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

/// Calls `function` on the operands at (top, row, column). They are never joined and taken apart again, which would
/// hide from the compiler what stays the same from case to case.
template <class Shape, class Word, class Function>
__device__ auto call_at(const Function& function, Word top, Word row, Word column) {
  if constexpr (Shape::arity == 1) {
    return function((std::uint32_t{row} << 16) | column);
  } else if constexpr (Shape::arity == 2) {
    return function(row, column);
  } else {
    return function(top, row, column);
  }
}

// NOLINTBEGIN(modernize-avoid-c-arrays): std::array has no device members
using Results = std::uint32_t[columns_per_thread];

// A fast judge says whether a thread's eight results in one row are all plainly right. If it cannot, examine() decides.

/// Compares with the reference, and keeps the largest rounding error of the results that it passes.
template <class Op>
class ReferenceJudge {
 public:
  __device__ ReferenceJudge(const FusedLaunch& /*launch*/, const Rules& rules, std::uint32_t top,
                            std::uint32_t first_column)
      : expect_{reference::PreparedRules(rules)}, top_(top), first_column_(first_column) {}

  __device__ bool passes(std::uint32_t row, const Results& got) {
    std::uint32_t difference = 0;
    std::uint32_t error = error_;
#pragma unroll
    for (std::uint32_t j = 0; j < columns_per_thread; ++j) {
      const auto want = call_at<reference::ShapeOf<Op>>(expect_, top_, row, first_column_ | j);
      difference |= got[j] ^ want.bits;
      error = max(error, want.error);
    }
    if (difference == 0) error_ = error;
    return difference == 0;
  }
  __device__ std::uint32_t rounding_error() const { return error_; }

 private:
  reference::UnderRules<Op> expect_;
  std::uint32_t top_;
  std::uint32_t first_column_;
  std::uint32_t error_ = 0;
};

/// Passes what the screen vouches for. The screen measures no error, so it leaves finite results to examine() until
/// the sweep has met a tie: no correctly rounded result is further off than that.
template <class Op>
class ScreenJudge {
 public:
  __device__ ScreenJudge(const FusedLaunch& launch, const Rules& /*rules*/, std::uint32_t top,
                         std::uint32_t first_column)
      : values_(launch.values),
        error_(&launch.tally->rounding_error),
        top_(values_[top]),
        is_proved_(launch.may_screen),
        is_open_(is_proved_ && has_met_tie()) {
#pragma unroll
    for (std::uint32_t j = 0; j < columns_per_thread; ++j) columns_[j] = values_[first_column + j];
  }

  __device__ bool passes(std::uint32_t row, const Results& got) {
    const float row_value = __ldg(&values_[row]);
    const auto interval = [&](std::uint32_t j) {
      return call_at<reference::ShapeOf<Op>>([](auto... operands) { return enclose<Op::enclosure>(operands...); }, top_,
                                             row_value, columns_[j]);
    };
    std::uint32_t doubts = 0;
#pragma unroll
    for (std::uint32_t j = 0; j < columns_per_thread; j += 2) {
      doubts |= doubt<F>(got[j] | (got[j + 1] << 16), interval(j), interval(j + 1));
    }
    if (doubts == 0 && is_open_) return true;
    if (doubts != 0 || !is_proved_) return false;
    is_open_ = has_met_tie();
    std::uint32_t exponents = reference::Fields<F>::infinity;
#pragma unroll
    for (const std::uint32_t bits : got) exponents &= bits;
    const bool no_error = exponents == reference::Fields<F>::infinity && !(isfinite(top_) && isfinite(row_value));
    return is_open_ || no_error;
  }
  __device__ std::uint32_t rounding_error() const { return 0; }

 private:
  using F = reference::ResultOf<Op>;
  __device__ bool has_met_tie() const { return *error_ >= 0x80000000U; }

  const float* values_;
  const volatile Counter* error_;
  float top_;
  float columns_[columns_per_thread];
  bool is_proved_;
  bool is_open_;
};

/// `subject` maps operand words to a result word of at most 16 bits. `rules` returns the rules as a constant.
template <class Op, bool Screened, class Subject, class ConstantRules>
__global__ void __launch_bounds__(threads) sweep_kernel(FusedLaunch launch, Subject subject, ConstantRules rules) {
  using Shape = reference::ShapeOf<Op>;
  static_assert(Shape::Result::bits <= 16 && Shape::input_bits >= 32 && Shape::input_bits <= 48);
  using Judge = std::conditional_t<Screened, ScreenJudge<Op>, ReferenceJudge<Op>>;

  __shared__ BlockTally block;
  if (threadIdx.x == 0) block = {};
  __syncthreads();

  const std::uint32_t granule = blockIdx.x / blocks_per_granule;
  const std::uint64_t granule_start = launch.first + (std::uint64_t{granule} << granule_bits);
  const auto top = static_cast<std::uint16_t>(Shape::input_bits > 32 ? granule_start >> 32 : 0);
  const std::uint32_t first_row = static_cast<std::uint32_t>(granule_start) >> 16;
  const std::uint32_t block_column = blockIdx.x % blocks_per_granule * digest_columns;
  const std::uint32_t first_column = block_column + threadIdx.x % threads * columns_per_thread;
  const auto index_at = [top](std::uint32_t row, std::uint32_t column) {
    return (std::uint64_t{top} << 32) | ((row << 16) | column);
  };

  const std::uint64_t resampled = launch.resample.near(granule_start);
  const bool owns_resampled = resampled >> granule_bits == granule_start >> granule_bits &&
                              (resampled & 0xffffU) - first_column < columns_per_thread;
  const std::uint32_t resampled_row = owns_resampled ? static_cast<std::uint32_t>(resampled) >> 16 : ~0U;

  const std::uint16_t opaque_top = launch.patterns[top];
  std::uint16_t opaque_columns[columns_per_thread];
  std::uint32_t column_keys[columns_per_thread];
#pragma unroll
  for (std::uint32_t j = 0; j < columns_per_thread; ++j) {
    opaque_columns[j] = launch.patterns[first_column + j];
    column_keys[j] = launch.column_keys[threadIdx.x * columns_per_thread + j];
  }

  Judge judge(launch, rules(), top, first_column);
  unsigned cases = 0;
  Counter digest = 0;
#pragma unroll 1
  for (std::uint32_t row = first_row; row < first_row + rows_per_granule; ++row) {
    const std::uint16_t opaque_row = __ldg(&launch.patterns[row]);
    const std::uint32_t key = row_key(index_at(row, block_column));
    Results got;
#pragma unroll
    for (std::uint32_t j = 0; j < columns_per_thread; ++j) {
      got[j] = call_at<Shape>(subject, opaque_top, opaque_row, opaque_columns[j]);
      digest += keyed_term(key, column_keys[j], got[j]);
      ++cases;
    }
    const bool passed = judge.passes(row, got);
    if (passed && row != resampled_row) continue;

    const uint4 results{got[0] | (got[1] << 16), got[2] | (got[3] << 16), got[4] | (got[5] << 16),
                        got[6] | (got[7] << 16)};
    if (!passed) examine<Op>(rules(), index_at(row, first_column), results, block, *launch.tally);
#pragma unroll
    for (std::uint32_t j = 0; j < columns_per_thread; ++j) {
      if (index_at(row, first_column + j) == resampled) launch.tally->resampled[granule] = 0x10000U | got[j];
    }
  }
  publish(launch, granule_start, block, cases, digest, judge.rounding_error());
}
// NOLINTEND(modernize-avoid-c-arrays)

template <class Op, bool Screened, class Subject, class ConstantRules>
void launch_sweep(const FusedLaunch& launch, Subject subject, ConstantRules rules) {
  sweep_kernel<Op, Screened>
      <<<launch.granules * blocks_per_granule, threads, 0, cudaStreamPerThread>>>(launch, subject, rules);
}

}  // namespace halfcheck::verify::fused
