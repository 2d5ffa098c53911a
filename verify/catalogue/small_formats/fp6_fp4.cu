// The conversions of cuda_fp6.h and cuda_fp4.h.
#include "verify/catalogue/small_formats/rows.cuh"

#if HALFCHECK_WITH_CUDA_HEADERS && CUDART_VERSION >= 12080
#include <cuda_fp4.h>
#include <cuda_fp6.h>
#endif

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names
#define HALFCHECK_FORMAT_ROWS(F, kind, name)                                                                       \
  HALFCHECK_CLASS_ROWS(HALFCHECK_MX_ROWS, F, __nv_##kind##_##name, __nv_##kind##x2_##name, __nv_##kind##x4_##name) \
  HALFCHECK_CVT_ROWS(HALFCHECK_MX_ROWS, F, kind, (narrowing_to<F, Rounding::nearest_even, false>), __NV_##F,       \
                     cudaRoundNearest)                                                                             \
  HALFCHECK_CVT_ROWS(HALFCHECK_MX_ROWS, F, kind, (narrowing_to<F, Rounding::toward_zero, false>), __NV_##F,        \
                     cudaRoundZero)                                                                                \
  HALFCHECK_TO_HALF_ROWS(HALFCHECK_MX_ROWS, F, kind, __NV_##F)
// NOLINTEND(bugprone-macro-parentheses)

namespace halfcheck::verify {

void add_cuda_e2m3(Rows& rows) { HALFCHECK_FORMAT_ROWS(E2M3, fp6, e2m3); }
void add_cuda_e3m2(Rows& rows) { HALFCHECK_FORMAT_ROWS(E3M2, fp6, e3m2); }
void add_cuda_e2m1(Rows& rows) { HALFCHECK_FORMAT_ROWS(E2M1, fp4, e2m1); }

void add_cuda_fp6_and_fp4(Rows& rows) {
  add_cuda_e2m3(rows);
  add_cuda_e3m2(rows);
  add_cuda_e2m1(rows);
}

}  // namespace halfcheck::verify
