#pragma once

#include "verify/scalar/fused/fused_kernel.cuh"

// An equivalence in the fused kernel. The results of another subject stand in for the reference, so one kernel serves
// every operation whose results have one width.
namespace halfcheck::verify::fused {

/// It is the kernel's operation, and its rules too.
template <class Word>
struct Other {
  using Function = F16(F16, F16, F16);  ///< For the width of an index alone.

  Recorded<Word> results;
  Type operand;
  int arity;
  Type type;
  // Comparing types takes a GPU many instructions, so the host does it.
  bool is_binary_half = arity == 2 && operand == F16::type && type == operand;
  bool is_binary_bfloat = arity == 2 && operand == BF16::type && type == operand;

  __device__ Other operator()() const { return *this; }
  __device__ typename Recorded<Word>::Pack from(std::uint64_t index) const {
    return *results.at(static_cast<std::uint32_t>(index) >> 16, static_cast<std::uint32_t>(index) & 0xffffU);
  }
};

template <class Word>
class ReferenceJudge<Other<Word>> {
 public:
  using Results = Singles;

  __device__ ReferenceJudge(const FusedLaunch& /*launch*/, const Other<Word>& other, std::uint32_t top,
                            std::uint32_t first_column)
      : other_(other), corner_((std::uint64_t{top} << 32) | first_column) {}

  __device__ std::uint32_t doubts(std::uint32_t row, float /*row_value*/, const Results& got) {
    const std::uint64_t first = corner_ | (row << 16);
    const auto want = other_.from(first);
    std::uint32_t difference = 0;
#pragma unroll
    for (std::uint32_t j = 0; j < columns_per_thread; ++j) difference |= got[j] ^ want.words[j];
    if (difference == 0) return 0;
#pragma unroll
    for (std::uint32_t j = 0; j < columns_per_thread; ++j) {
      if (got[j] != want.words[j]) further_ += further_term(first + j, got[j], want.words[j], 0);
    }
    return difference;
  }
  __device__ static bool passes(std::uint32_t doubts, float /*row_value*/, const Results& /*got*/) {
    return doubts == 0;
  }
  __device__ static std::uint32_t rounding_error() { return 0; }
  __device__ Counter further_digest() const { return further_; }

 private:
  Other<Word> other_;
  std::uint64_t corner_;
  Counter further_ = 0;
};

template <class Op, class Word>
__device__ __noinline__ void examine(Other<Word> other, std::uint64_t first, uint4 results, BlockTally& block,
                                     DeviceTally& tally) {
  const auto pack = other.from(first);
  Singles others;
#pragma unroll
  for (std::uint32_t j = 0; j < columns_per_thread; ++j) others.words[j] = pack.words[j];
  const auto record_as = [&, want = others.packed()](Type operand, int arity, Type type) {
    const auto expect = [&](std::uint32_t j) {
      return Expectation{.bits = result_at(want, j), .unrounded = to_double(type, result_at(want, j))};
    };
    record(operand, arity, type, Rules{.canonical_nan = true}, first, results, expect, block, tally);
  };
  // Arithmetic is counted over twice as fast when its types are constants.
  constexpr Type half = F16::type;
  constexpr Type bfloat = BF16::type;
  if (other.is_binary_half) return record_as(half, 2, half);
  if (other.is_binary_bfloat) return record_as(bfloat, 2, bfloat);
  record_as(other.operand, other.arity, other.type);
}

}  // namespace halfcheck::verify::fused
