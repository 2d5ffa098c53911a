#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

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

/// The same for a bfloat16. Its layout is that of `__nv_bfloat16` and `Eigen::bfloat16`.
struct Bfloat16Bits {
  std::uint16_t bits;
};

/// The value in its accumulation type: double for double, and otherwise float. Widening is exact, so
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
HALFCHECK_HOST_DEVICE inline float widen(Bfloat16Bits value) {
  const std::uint32_t bits = std::uint32_t{value.bits} << 16;
  float widened = 0;
  memcpy(&widened, &bits, sizeof widened);
  return widened;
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

/// The nearest T, with ties to even. T is HalfBits, Bfloat16Bits, float or double.
template <class T>
HALFCHECK_HOST_DEVICE T narrow_to(Accumulation<T> value) {
  if constexpr (std::is_same_v<T, HalfBits>) {
    return narrow(value);
  } else if constexpr (std::is_same_v<T, Bfloat16Bits>) {
    std::uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    if ((bits & 0x7fffffffU) > 0x7f800000U) return {0x7fff};
    return {static_cast<std::uint16_t>((bits + 0x7fffU + (bits >> 16 & 1U)) >> 16)};
  } else {
    return value;
  }
}

}  // namespace halfcheck
