#pragma once

#include <cstdint>
#include <cstring>

namespace halfcheck::verify {

#if HALFCHECK_WITH_CUDA
/// That of the lane `distance` higher.
template <class Value>
__device__ Value from_above(Value value, int distance) {
  unsigned words[sizeof(Value) / 4];  // NOLINT(modernize-avoid-c-arrays): std::array needs a flag of nvcc's
  memcpy(&words, &value, sizeof value);
  for (unsigned& word : words) word = __shfl_down_sync(~0U, word, distance);
  memcpy(static_cast<void*>(&value), &words, sizeof value);
  return value;
}

/// Every thread of a warp must call it.
__device__ inline void add_warp_sum(std::uint64_t& total, std::uint64_t own) {
  for (int distance = 16; distance != 0; distance /= 2) own += __shfl_down_sync(~0U, own, distance);
  if (threadIdx.x % 32 == 0 && own != 0) atomicAdd(reinterpret_cast<unsigned long long*>(&total), own);
}
#endif

}  // namespace halfcheck::verify
