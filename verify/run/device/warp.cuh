#pragma once

#include <cstdint>

namespace halfcheck::verify {

#if HALFCHECK_WITH_CUDA
/// Every thread of a warp must call it.
__device__ inline void add_warp_sum(std::uint64_t& total, std::uint64_t own) {
  for (int distance = 16; distance != 0; distance /= 2) own += __shfl_down_sync(~0U, own, distance);
  if (threadIdx.x % 32 == 0 && own != 0) atomicAdd(reinterpret_cast<unsigned long long*>(&total), own);
}
#endif

}  // namespace halfcheck::verify
