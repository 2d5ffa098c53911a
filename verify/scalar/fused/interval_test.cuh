#pragma once

#include <cstdint>
#include <type_traits>

#include "verify/scalar/reference/conversion.hpp"
#include "verify/scalar/reference/enclosure.hpp"
#include "verify/scalar/reference/expectation.hpp"

// A short proof that a result is the correctly rounded one. Float arithmetic rounded down and rounded up encloses the
// exact value, and rounding is monotonic: if both ends narrow to the subject's bits, so does everything between.
// When they do not, the end whose last bit is set is the exact value rounded to odd, which narrows as that value does
// (Boldo and Melquiond, "Emulation of FMA and correctly rounded sums", 2008). Any other result goes to the reference.
//
// A sum needs no interval. A float has over twice the bits of a 16-bit format, so rounding a sum to float first changes
// nothing (Figueroa, "When is double rounding innocuous?", 1995).
//
// Narrowing is a half instruction, so the interval test is used only after the same run has proved that instruction on
// all 2^32 floats against the integer reference. Each step is written in PTX, which no compiler flag changes.
namespace halfcheck::verify::fused {

/// Whether the interval test applies to `Op` under `rules`.
template <class Op>
HALFCHECK_HOST_DEVICE constexpr bool has_interval_test(const Rules& rules) {
  return requires { Op::enclosure; } && rules == Rules{.canonical_nan = rules.canonical_nan};
}

/// Two floats to nearest even, with `low` in the low half.
template <class F>
__device__ std::uint32_t narrow_pair(float low, float high) {
  std::uint32_t pair = 0;
#if __CUDA_ARCH__ >= 800
  if constexpr (std::is_same_v<F, F16>) {
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  } else {
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  }
#else
  constexpr reference::Thresholds nearest = reference::Thresholds::of(Rounding::nearest_even);
  pair = reference::narrow<F32, F>(nearest, __float_as_uint(low)).bits |
         (reference::narrow<F32, F>(nearest, __float_as_uint(high)).bits << 16);
#endif
  return pair;
}

struct Interval {
  float down = 0;
  float up = 0;

  /// An exact zero is -0 when rounded down, and `up` has the sign that rounding to nearest gives.
  __device__ float to_odd() const { return (__float_as_uint(down) & 1U) != 0 ? down : up; }
};

template <reference::Enclosure Step>
__device__ Interval enclose(float a, float b) {
  using enum reference::Enclosure;
  Interval x;
  if constexpr (Step == sum) {
    asm("add.rn.f32 %0, %1, %2;" : "=f"(x.down) : "f"(a), "f"(b));
    x.up = x.down;
  } else if constexpr (Step == difference) {
    asm("sub.rn.f32 %0, %1, %2;" : "=f"(x.down) : "f"(a), "f"(b));
    x.up = x.down;
  } else if constexpr (Step == product) {
    asm("mul.rm.f32 %0, %2, %3; mul.rp.f32 %1, %2, %3;" : "=&f"(x.down), "=f"(x.up) : "f"(a), "f"(b));
  } else {
    static_assert(Step == quotient);
    asm("div.rm.f32 %0, %2, %3; div.rp.f32 %1, %2, %3;" : "=&f"(x.down), "=f"(x.up) : "f"(a), "f"(b));
  }
  return x;
}

template <reference::Enclosure Step>
__device__ Interval enclose(float a, float b, float c) {
  static_assert(Step == reference::Enclosure::fused_multiply_add);
  Interval x;
  asm("fma.rm.f32 %0, %2, %3, %4; fma.rp.f32 %1, %2, %3, %4;" : "=&f"(x.down), "=f"(x.up) : "f"(a), "f"(b), "f"(c));
  return x;
}

/// Zero if `pair` holds the correctly rounded results of both intervals.
template <class F>
__device__ std::uint32_t doubt(std::uint32_t pair, Interval low, Interval high) {
  return (pair ^ narrow_pair<F>(low.down, high.down)) | (pair ^ narrow_pair<F>(low.up, high.up));
}

}  // namespace halfcheck::verify::fused
