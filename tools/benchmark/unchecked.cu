#include "tools/benchmark/unchecked.hpp"

#include "tools/benchmark/measure.hpp"

#if HALFCHECK_WITH_CUDA
#include <cuda_fp16.h>
#endif

namespace halfcheck::bench {

#if HALFCHECK_WITH_CUDA
/// The results are summed, since a compiler would otherwise drop them.
template <class Compute>
__global__ void unchecked_loop(Compute compute, unsigned* sink) {
  unsigned sum = 0;
#pragma unroll 8
  for (unsigned column = threadIdx.x; column < 65536; column += 256) {
    sum += compute(static_cast<unsigned short>(blockIdx.x), static_cast<unsigned short>(column));
  }
  if (sum == 0x12345678U) *sink = sum;
}

double unchecked_seconds(std::string_view operation) {
  gpu_context();
  const verify::DeviceBuffer sink(sizeof(unsigned));
  const auto time = [&](auto compute) {
    return device_seconds([&] {
      unchecked_loop<<<65536, 256, 0, cudaStreamPerThread>>>(compute, reinterpret_cast<unsigned*>(sink.data()));
    });
  };
  using Bits = unsigned short;
  if (operation == "f16_add") {
    return time([] __device__(Bits a, Bits b) -> unsigned {
      return __half_as_ushort(__hadd_rn(__ushort_as_half(a), __ushort_as_half(b)));
    });
  }
  if (operation == "f16_fma") {
    return time([first = Bits{0x3d55}] __device__(Bits b, Bits c) -> unsigned {
      return __half_as_ushort(__hfma(__ushort_as_half(first), __ushort_as_half(b), __ushort_as_half(c)));
    });
  }
  if (operation == "f16_gt") {
    return time(
        [] __device__(Bits a, Bits b) -> unsigned { return __hgt(__ushort_as_half(a), __ushort_as_half(b)) ? 1 : 0; });
  }
  return time([] __device__(Bits a, Bits b) -> unsigned {
    return __half_as_ushort(__float2half_rn(__uint_as_float((unsigned{a} << 16) | b)));
  });
}
#else
double unchecked_seconds(std::string_view /*operation*/) {
  return device_seconds([] {});
}
#endif

}  // namespace halfcheck::bench
