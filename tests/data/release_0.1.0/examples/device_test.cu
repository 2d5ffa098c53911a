#include <cuda_fp16.h>
#include <halfcheck/gtest.hpp>

struct MyAdd {
  __device__ __half operator()(__half a, __half b) const { return __float2half(__half2float(a) + __half2float(b)); }
};

TEST(MyDeviceHalf, AddsEveryPair) { HALFCHECK_EXPECT(halfcheck::sweep("f16_add", halfcheck::on_device(MyAdd{}))); }

struct MyPackedMul {
  __device__ __half2 operator()(__half2 a, __half2 b) const { return __hmul2(a, b); }
};

TEST(MyDeviceHalf, MultipliesInBothLanes) {
  HALFCHECK_EXPECT(halfcheck::sweep("f16_mul", halfcheck::packed_on_device(MyPackedMul{})));
}
