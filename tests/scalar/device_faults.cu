#include "tests/scalar/device_faults.hpp"

#include "verify/catalogue/cuda_rows.cuh"
#include "verify/scalar/reference/arithmetic.hpp"
#include "verify/scalar/reference/comparison.hpp"
#include "verify/scalar/reference/conversion.hpp"

namespace halfcheck::tests {

using namespace verify;  // NOLINT(google-build-using-namespace): the row macros are written for that namespace

#if HALFCHECK_WITH_CUDA
__device__ inline __half flushed(__half value) {
  const unsigned short bits = __half_as_ushort(value);
  return __ushort_as_half((bits & 0x7c00) == 0 ? bits & 0x8000 : bits);
}
__device__ inline unsigned packed(__half a, __half b) {
  return (unsigned{__half_as_ushort(a)} << 16) | __half_as_ushort(b);
}
__device__ inline __half sum_flipped_if(bool flip, __half a, __half b) {
  return __ushort_as_half(__half_as_ushort(__hadd_rn(a, b)) ^ (flip ? 0x4000 : 0));
}
__device__ inline __half read_wildly(__half a) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): that is the fault
  return __ushort_as_half(*reinterpret_cast<volatile unsigned short*>(std::uintptr_t{__half_as_ushort(a)} * 2));
}
#endif

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define HALFCHECK_FAULTY(Op, ...) \
  subject_of(HALFCHECK_ON_DEVICE(Op, cuda_header<F16>).routine<CudaScalar<F16>>(HALFCHECK_DEVICE_LAMBDA(__VA_ARGS__)))
// NOLINTEND(bugprone-macro-parentheses)

Subject faulty_device_subject(DeviceFault fault) {
  using Narrow [[maybe_unused]] = reference::Convert<F32, F16>;
  using LessEqual [[maybe_unused]] = reference::Compare<F16, Relation::le>;
  using Add [[maybe_unused]] = reference::Add<F16>;
  // NOLINTBEGIN(bugprone-branch-clone): without CUDA, all are the same unavailable subject
  switch (fault) {
    case DeviceFault::ties_away:
      return HALFCHECK_FAULTY(Narrow, __float2half_rn(isfinite(a) ? __uint_as_float(__float_as_uint(a) | 1) : a));
    case DeviceFault::not_greater: return HALFCHECK_FAULTY(LessEqual, !(a > b));
    case DeviceFault::flushed_sum: return HALFCHECK_FAULTY(Add, flushed(__hadd_rn(flushed(a), flushed(b))));
    case DeviceFault::scattered_sum: return HALFCHECK_FAULTY(Add, sum_flipped_if(packed(a, b) % 1000003 == 0, a, b));
    case DeviceFault::wrong_in_a_crowd:
      return HALFCHECK_FAULTY(Add, sum_flipped_if(packed(a, b) == 0x3c003c00 && threadIdx.x >= 32, a, b));
    case DeviceFault::illegal_address: break;
  }
  // NOLINTEND(bugprone-branch-clone)
  return HALFCHECK_FAULTY(Add, read_wildly(a));
}

}  // namespace halfcheck::tests
