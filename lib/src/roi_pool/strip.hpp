#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include <halfcheck/detail/roi_geometry.hpp>

// Neighbouring columns of a plane, taken together.
namespace halfcheck::detail {

/// Neighbouring cells of a row that one instruction loads.
template <class T, int Lanes>
struct alignas(sizeof(T) * Lanes) Strip {
  T cells[Lanes];  // NOLINT(modernize-avoid-c-arrays): std::array is not for device code
};

template <int Lanes, class T>
HALFCHECK_HOST_DEVICE Strip<T, Lanes> load_strip(const T* cells) {
  Strip<T, Lanes> strip;
#ifdef __CUDA_ARCH__
  if constexpr (Lanes > 1) {
    using Vector = std::conditional_t<sizeof strip == 16, uint4, uint2>;
    return same_bits<Strip<T, Lanes>>(__ldg(reinterpret_cast<const Vector*>(cells)));
  }
#endif
  memcpy(&strip, cells, sizeof strip);
  return strip;
}

/// `top` is never NaN. Which of two zeros comes back does not matter: the result is only compared.
template <class A>
HALFCHECK_HOST_DEVICE A raised(A top, A value) {
#ifdef __CUDA_ARCH__
  return fmax(top, value);
#else
  return value > top ? value : top;
#endif
}

/// The greatest value of each column of a strip so far. A set of columns is a bit for each.
template <class T, int Lanes>
class Tops {
 public:
  using A = Accumulation<T>;

  HALFCHECK_HOST_DEVICE explicit Tops(T start) {
    for (A& top : tops_.cells) top = widen(start);
  }
  HALFCHECK_HOST_DEVICE void raise(const Strip<T, Lanes>& strip) {
    for (int lane = 0; lane < Lanes; ++lane) tops_.cells[lane] = raised(tops_.cells[lane], widen(strip.cells[lane]));
  }
  /// Of those columns and `best`.
  HALFCHECK_HOST_DEVICE A greatest(unsigned columns, A best) const {
    for (int lane = 0; lane < Lanes; ++lane) {
      if ((columns & (1U << lane)) != 0) best = raised(best, tops_.cells[lane]);
    }
    return best;
  }
  HALFCHECK_HOST_DEVICE unsigned equal_to(A value) const {
    unsigned columns = 0;
    for (int lane = 0; lane < Lanes; ++lane) {
      if (tops_.cells[lane] == value) columns += 1U << lane;
    }
    return columns;
  }

 private:
  Strip<A, Lanes> tops_;
};

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
/// The same with two halves to an instruction. Their maximum passes over a NaN, as raised() does.
template <int Lanes>
  requires(Lanes > 1)
class Tops<HalfBits, Lanes> {
 public:
  __device__ explicit Tops(HalfBits start) {
    for (__half2& pair : pairs_.cells) pair = __half2half2(__ushort_as_half(start.bits));
  }
  __device__ void raise(const Strip<HalfBits, Lanes>& strip) {
    for (int k = 0; k < Lanes / 2; ++k) {
      const auto words = same_bits<Strip<unsigned, Lanes / 2>>(strip);
      pairs_.cells[k] = __hmax2(pairs_.cells[k], pair_of(words.cells[k]));
    }
  }
  __device__ float greatest(unsigned columns, float best) const {
    __half2 top = __float2half2_rn(best);
    for (int k = 0; k < Lanes / 2; ++k) {
      const auto word = same_bits<unsigned>(static_cast<__half2_raw>(pairs_.cells[k]));
      top = __hmax2(top, pair_of(word | ~mask_of(columns & 0xffU, k)));  // the other columns become NaN
    }
    return __low2float(__hmax2(top, __lowhigh2highlow(top)));
  }
  __device__ unsigned equal_to(float value) const {
    unsigned columns = 0;
    for (int k = 0; k < Lanes / 2; ++k)
      columns |= __heq2_mask(pairs_.cells[k], __float2half2_rn(value)) & (0x20001U << 2 * k);
    return (columns | columns >> 16) & 0xffffU;
  }

 private:
  __device__ static __half2 pair_of(unsigned word) { return same_bits<__half2_raw>(word); }
  /// All ones in each half of pair `k` that is among `columns`. The products have the bit of column c at the top of
  /// their byte c ^ 3, and a selector of 8 or more spreads the top bit of a byte.
  __device__ static unsigned mask_of(unsigned columns, int k) {
    const int selectors = 0x8888 | (2 * k ^ 3) * 0x11 | (2 * k ^ 2) * 0x1100;
    unsigned mask = 0;
    asm("prmt.b32 %0, %1, %2, %3;"
        : "=r"(mask)
        : "r"(columns * 0x80402010U), "r"(columns * 0x08040201U), "r"(selectors));
    return mask;
  }

  Strip<__half2, Lanes / 2> pairs_;
};
#endif

}  // namespace halfcheck::detail
