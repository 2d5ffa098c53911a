#pragma once

#include <cstdint>

#include "verify/scalar/fused/device_tally.cuh"
#include "verify/scalar/fused/interval_test.cuh"

// A fast judge says whether a thread's eight results in one row are all plainly right. If it cannot, examine() decides.
// doubts() is its first look, which is zero for nearly every row, and passes() its second.
namespace halfcheck::verify::fused {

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

/// Written as a move, two halves that one instruction computed are not taken apart and joined again.
__device__ inline std::uint32_t join(std::uint16_t low, std::uint16_t high) {
  std::uint32_t pair = 0;
  asm("mov.b32 %0, {%1, %2};" : "=r"(pair) : "h"(low), "h"(high));
  return pair;
}

// NOLINTBEGIN(modernize-avoid-c-arrays): std::array has no device members

/// Eight 16-bit words, two to a register.
struct Pairs {
  std::uint32_t words[columns_per_thread / 2];

  __device__ std::uint32_t operator[](std::uint32_t j) const {
    return j % 2 == 0 ? words[j / 2] & 0xffffU : words[j / 2] >> 16;
  }
  __device__ void set(std::uint32_t j, std::uint16_t low, std::uint16_t high) { words[j / 2] = join(low, high); }
  __device__ uint4 packed() const { return {words[0], words[1], words[2], words[3]}; }
};

/// The same, one to a register.
struct Singles {
  std::uint32_t words[columns_per_thread];

  __device__ std::uint32_t operator[](std::uint32_t j) const { return words[j]; }
  __device__ void set(std::uint32_t j, std::uint16_t low, std::uint16_t high) {
    words[j] = low;
    words[j + 1] = high;
  }
  __device__ uint4 packed() const {
    return {words[0] | (words[1] << 16), words[2] | (words[3] << 16), words[4] | (words[5] << 16),
            words[6] | (words[7] << 16)};
  }
};

/// Compares with the reference, and keeps the largest rounding error of the results that it passes.
template <class Op>
class ReferenceJudge {
 public:
  using Results = Singles;

  __device__ ReferenceJudge(const FusedLaunch& /*launch*/, const Rules& rules, std::uint32_t top,
                            std::uint32_t first_column)
      : expect_{reference::PreparedRules(rules)}, top_(top), first_column_(first_column) {}

  __device__ std::uint32_t doubts(std::uint32_t row, float /*row_value*/, const Results& got) {
    std::uint32_t difference = 0;
    std::uint32_t error = error_;
#pragma unroll
    for (std::uint32_t j = 0; j < columns_per_thread; ++j) {
      // Within a step of `Op`, only the first float can have a result of its own, and the error is largest at an end.
      constexpr bool has_steps = requires { requires Op::step_bits > 0; };
      const std::uint32_t like = has_steps && j > 1 ? columns_per_thread - 1 : j;
      const auto want = call_at<reference::ShapeOf<Op>>(expect_, top_, row, first_column_ | like);
      difference |= got[j] ^ want.bits;
      error = max(error, want.error);
    }
    if (difference == 0) error_ = error;
    return difference;
  }
  __device__ static bool passes(std::uint32_t doubts, float /*row_value*/, const Results& /*got*/) {
    return doubts == 0;
  }
  __device__ std::uint32_t rounding_error() const { return error_; }
  __device__ static Counter further_digest() { return 0; }

 private:
  reference::UnderRules<Op> expect_;
  std::uint32_t top_;
  std::uint32_t first_column_;
  std::uint32_t error_ = 0;
};

/// Passes what the interval test vouches for. The interval test measures no error, so it leaves finite results to
/// examine() until the sweep has met a tie: no correctly rounded result is further off than that.
template <class Op>
class IntervalJudge {
 public:
  using Results = Pairs;

  __device__ IntervalJudge(const FusedLaunch& launch, const Rules& /*rules*/, std::uint32_t top,
                           std::uint32_t first_column)
      : error_(&launch.tally->rounding_error),
        top_(launch.values[top]),
        is_proved_(launch.may_use_intervals),
        is_closed_(is_proved_ && has_met_tie() ? 0 : 1) {
#pragma unroll
    for (std::uint32_t j = 0; j < columns_per_thread; ++j) columns_[j] = launch.values[first_column + j];
  }

  __device__ std::uint32_t doubts(std::uint32_t /*row*/, float row_value, const Results& got) {
    std::uint32_t differences = is_closed_;
#pragma unroll
    for (std::uint32_t j = 0; j < columns_per_thread; j += 2) {
      differences |= doubt<F>(got.words[j / 2], interval(row_value, j), interval(row_value, j + 1));
    }
    return differences;
  }

  __device__ bool passes(std::uint32_t /*doubts*/, float row_value, const Results& got) {
    std::uint32_t differences = 0;
#pragma unroll
    for (std::uint32_t j = 0; j < columns_per_thread; j += 2) {
      differences |=
          got.words[j / 2] ^ narrow_pair<F>(interval(row_value, j).to_odd(), interval(row_value, j + 1).to_odd());
    }
    if (differences != 0 || !is_proved_) return false;
    if (is_closed_ != 0 && has_met_tie()) is_closed_ = 0;
    std::uint32_t exponents = reference::Fields<F>::infinity;
#pragma unroll
    for (std::uint32_t j = 0; j < columns_per_thread; ++j) exponents &= got[j];
    const bool no_error = exponents == reference::Fields<F>::infinity && !(isfinite(top_) && isfinite(row_value));
    return is_closed_ == 0 || no_error;
  }
  __device__ std::uint32_t rounding_error() const { return 0; }
  __device__ static Counter further_digest() { return 0; }

 private:
  using F = reference::ResultOf<Op>;
  __device__ Interval interval(float row_value, std::uint32_t j) const {
    return call_at<reference::ShapeOf<Op>>([](auto... operands) { return enclose<Op::enclosure>(operands...); }, top_,
                                           row_value, columns_[j]);
  }
  __device__ bool has_met_tie() const { return *error_ >= 0x80000000U; }

  const volatile Counter* error_;
  float top_;
  float columns_[columns_per_thread];
  bool is_proved_;
  std::uint32_t is_closed_;
};

// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace halfcheck::verify::fused
