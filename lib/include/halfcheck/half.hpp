#pragma once

#include <cstddef>
#include <cstdint>

#include <halfcheck/config.hpp>

#if HALFCHECK_WITH_CUDA && defined(__HIPCC__)
#include <halfcheck/detail/hip.hpp>
#elif HALFCHECK_WITH_CUDA
#include <cuda_fp16.h>
#else
#include <halfcheck/detail/software_half.hpp>
#endif

namespace halfcheck {

/// The 16 bits of a half. It has no arithmetic and no ordering, so a pattern cannot be taken for a number by
/// accident: widen() it first. Its layout is that of `__half`, `_Float16` and `Eigen::half`.
struct HalfBits {
  std::uint16_t bits;
};

/// The value in its accumulation type: float for half and float, double for double. Widening is exact, so
/// `widen(a) > widen(b)` is the native comparison, and it compiles where an operator on a half wrapper is ambiguous.
HALFCHECK_HOST_DEVICE inline float widen(HalfBits value) {
#if HALFCHECK_WITH_CUDA
  // Public API only: the toolkit's private helper is host-only under nvcc and missing under HIP.
  __half_raw raw;
  raw.x = value.bits;
  return __half2float(__half(raw));
#else
  return detail::software_widen(value.bits);
#endif
}
HALFCHECK_HOST_DEVICE constexpr float widen(float value) { return value; }
HALFCHECK_HOST_DEVICE constexpr double widen(double value) { return value; }
#if HALFCHECK_WITH_CUDA
HALFCHECK_HOST_DEVICE inline float widen(__half value) { return __half2float(value); }
#endif

/// The type in which values of type T are compared and summed.
template <class T>
using Accumulation = decltype(widen(T{}));

/// Widens `count` raw 16-bit weights, such as the scale or bias of a stored model.
void widen_weights(const std::uint16_t* weights, std::size_t count, float* widened);

/// The nearest half, with ties to even.
HALFCHECK_HOST_DEVICE inline HalfBits narrow(float value) {
#if HALFCHECK_WITH_CUDA
  return {static_cast<__half_raw>(__float2half_rn(value)).x};
#else
  return {detail::software_narrow(value)};
#endif
}

}  // namespace halfcheck
