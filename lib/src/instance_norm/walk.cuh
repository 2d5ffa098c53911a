#pragma once

#include <cstring>
#include <type_traits>

#include "arithmetic.hpp"

// How a thread reads and writes its share of a tensor, in packs of up to 16 bytes.
// NOLINTBEGIN(modernize-avoid-c-arrays): std::array is not usable in device code
namespace halfcheck::detail::norm {

inline constexpr unsigned max_threads = 256;
inline constexpr unsigned warp_size = 32;
inline constexpr unsigned loads_in_flight = 4;
inline constexpr unsigned pack_bytes = 16;

template <class T, int Lanes>
struct Pack {
  static constexpr std::size_t bytes = sizeof(T) * Lanes;
  using Word = std::conditional_t<
      bytes == 16, uint4,
      std::conditional_t<bytes == 8, uint2, std::conditional_t<bytes == 4, unsigned, unsigned short>>>;
  Word word;

  /// A tensor's last use is marked as streaming, so that it does not push out of the cache what is yet to be reused.
  template <bool LastUse>
  __device__ static Pack load(const T* address) {
    const auto* from = reinterpret_cast<const Word*>(address);
    return {LastUse ? __ldcs(from) : *from};
  }
  __device__ float operator[](int lane) const {
    T elements[Lanes];
    memcpy(elements, &word, bytes);
    return widen(elements[lane]);
  }
  __device__ static void store(T* address, const T (&elements)[Lanes]) {
    Word packed;
    memcpy(&packed, elements, bytes);
#ifdef __NVCC__
    __stcs(reinterpret_cast<Word*>(address), packed);
#else
    *reinterpret_cast<Word*>(address) = packed;  // clang lacks the hint
#endif
  }
};

/// Calls `visit(offset, x, dy)` for the packs at first, first + step, and so on below end, loading `Batch` at a time.
template <int Lanes, bool LastUse, int Batch = loads_in_flight, class Pass, class Visit>
__device__ void walk(const Pass& pass, std::size_t first, std::size_t end, std::size_t step, Visit visit) {
  using Packed = Pack<typename Pass::Element, Lanes>;
#pragma unroll 1
  for (; first < end; first += Batch * step) {
    Packed x[Batch] = {};
    Packed dy[Batch] = {};
#pragma unroll
    for (int k = 0; k < Batch; ++k) {
      if (first + k * step >= end) continue;
      x[k] = Packed::template load<LastUse>(pass.input + first + k * step);
      if constexpr (Pass::reads_gradient) dy[k] = Packed::template load<LastUse>(pass.grad_output + first + k * step);
    }
#pragma unroll
    for (int k = 0; k < Batch; ++k) {
      if (first + k * step < end) visit(first + k * step, x[k], dy[k]);
    }
  }
}

/// A run of one contiguous plane, shared by a block: whole aligned packs, and single elements at either end.
template <class T>
struct Run {
  static constexpr int lanes = pack_bytes / sizeof(T);
  std::size_t begin;
  std::size_t packs_begin;
  std::size_t packs_end;
  std::size_t end;

  __device__ static Run of(std::size_t begin, std::size_t end, bool aligned) {
    const std::size_t first = (begin + lanes - 1) / lanes * lanes;
    const std::size_t last = end / lanes * lanes;
    return aligned && first < last ? Run{begin, first, last, end} : Run{begin, end, end, end};
  }

  /// `visit(offset, x, dy)` is called with packs of both widths.
  template <bool LastUse, class Pass, class Visit>
  __device__ void for_each(const Pass& pass, Visit visit) const {
    walk<lanes, LastUse>(pass, packs_begin + threadIdx.x * lanes, packs_end, blockDim.x * lanes, visit);
    const std::size_t packed = packs_end - packs_begin;
#pragma unroll 1
    for (std::size_t i = begin + threadIdx.x; i < end - packed; i += blockDim.x) {
      const std::size_t offset = i < packs_begin ? i : i + packed;
      Pack<T, 1> dy{};
      if constexpr (Pass::reads_gradient) dy = Pack<T, 1>::template load<false>(pass.grad_output + offset);
      visit(offset, Pack<T, 1>::template load<false>(pass.input + offset), dy);
    }
  }
};

template <class Pass, class State, class T, int Lanes>
__device__ void add_pack(const Pass& pass, const State& state, const Pack<T, Lanes>& x, const Pack<T, Lanes>& dy,
                         Sums& sums) {
#pragma unroll
  for (int lane = 0; lane < Lanes; ++lane) pass.add(state, x[lane], dy[lane], sums);
}

/// `state_of(lane)` gives the state of the plane to which a lane belongs.
template <class Pass, class StateOf, class T, int Lanes>
__device__ void map_pack(const Pass& pass, StateOf state_of, std::size_t offset, const Pack<T, Lanes>& x,
                         const Pack<T, Lanes>& dy) {
  T results[Lanes];
#pragma unroll
  for (int lane = 0; lane < Lanes; ++lane) results[lane] = pass.map(state_of(lane), x[lane], dy[lane]);
  Pack<T, Lanes>::store(pass.output + offset, results);
}

/// Adds up, within a warp, the threads whose numbers are equal modulo `width`. Each of them gets the total.
__device__ inline Sums warp_total(Sums sums, unsigned width) {
#pragma unroll
  for (unsigned distance = warp_size / 2; distance != 0; distance /= 2) {
    if (distance < width) break;
    sums.add({__shfl_xor_sync(~0U, sums.first, static_cast<int>(distance)),
              __shfl_xor_sync(~0U, sums.second, static_cast<int>(distance))});
  }
  return sums;
}

/// The first warp gets the total of the block. A kernel may call this once.
__device__ inline Sums block_total(Sums sums) {
  __shared__ Sums warps[warp_size];
  sums = warp_total(sums, 1);
  if (threadIdx.x % warp_size == 0) warps[threadIdx.x / warp_size] = sums;
  __syncthreads();
  if (threadIdx.x >= warp_size) return {};
  return warp_total(threadIdx.x < blockDim.x / warp_size ? warps[threadIdx.x] : Sums{}, 1);
}

}  // namespace halfcheck::detail::norm
// NOLINTEND(modernize-avoid-c-arrays)
