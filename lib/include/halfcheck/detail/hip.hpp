#pragma once

// The part of CUDA that the library uses, in terms of HIP. The names are CUDA's, but live in the library's namespace,
// so they cannot clash with a user's own mapping. This has been compiled, but never run on an AMD GPU.
#ifdef __HIPCC__
#include <hip/hip_runtime.h>
// hip_fp16.h needs the runtime first.
#include <hip/hip_fp16.h>

namespace halfcheck {

using cudaError_t = hipError_t;
using cudaStream_t = hipStream_t;
inline constexpr hipError_t cudaSuccess = hipSuccess;
inline constexpr hipError_t cudaErrorInvalidValue = hipErrorInvalidValue;

inline constexpr auto cudaDevAttrMaxSharedMemoryPerMultiprocessor = hipDeviceAttributeMaxSharedMemoryPerMultiprocessor;
inline constexpr auto cudaDevAttrMultiProcessorCount = hipDeviceAttributeMultiprocessorCount;
inline constexpr auto cudaFuncAttributeMaxDynamicSharedMemorySize = hipFuncAttributeMaxDynamicSharedMemorySize;
inline constexpr auto& cudaGetDevice = hipGetDevice;
inline constexpr auto& cudaDeviceGetAttribute = hipDeviceGetAttribute;
inline constexpr auto& cudaFuncSetAttribute = hipFuncSetAttribute;

inline hipError_t cudaGetLastError() { return hipGetLastError(); }
template <class Kernel>
hipError_t cudaLaunchKernel(Kernel* kernel, dim3 blocks, dim3 threads, void** arguments, size_t shared_bytes,
                            hipStream_t stream) {
  return hipLaunchKernel(reinterpret_cast<const void*>(kernel), blocks, threads, arguments, shared_bytes, stream);
}

// A wavefront of 64 lanes is taken as two warps of 32. The kernels always pass a full mask.
template <class T>
__device__ T __shfl_sync(unsigned /*mask*/, T value, int lane) {
  return __shfl(value, lane, 32);
}
template <class T>
__device__ T __shfl_up_sync(unsigned /*mask*/, T value, unsigned distance) {
  return __shfl_up(value, distance, 32);
}
template <class T>
__device__ T __shfl_xor_sync(unsigned /*mask*/, T value, int distance) {
  return __shfl_xor(value, distance, 32);
}
__device__ inline unsigned __ballot_sync(unsigned /*mask*/, int vote) {
  return static_cast<unsigned>(__ballot(vote) >> (__lane_id() & 32));
}
__device__ inline unsigned __match_any_sync(unsigned /*mask*/, int value) {
  unsigned peers = 0;
  for (int lane = 0; lane < 32; ++lane) peers |= (__shfl(value, lane, 32) == value ? 1U : 0U) << lane;
  return peers;
}
__device__ inline void __syncwarp() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

/// Without the cache hint.
template <class T>
__device__ T __ldcs(const T* address) {
  return *address;
}

}  // namespace halfcheck
#endif
