#pragma once

#include <halfcheck/roi_pool.hpp>

#if HALFCHECK_WITH_CUDA
namespace halfcheck::detail {

/// That of the current device. It is zero if there is none, which the launch that follows will report.
template <class Attribute>
int device_attribute(Attribute attribute) {
  int device = 0;
  int value = 0;
  const bool is_known =
      cudaGetDevice(&device) == cudaSuccess && cudaDeviceGetAttribute(&value, attribute, device) == cudaSuccess;
  return is_known ? value : 0;
}

}  // namespace halfcheck::detail
#endif
