// The conversions of cuda_fp8.h.
#include "verify/catalogue/small_formats/rows.cuh"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names
#define HALFCHECK_FORMAT_ROWS(F, name)                                                                            \
  HALFCHECK_CLASS_ROWS(HALFCHECK_FP8_ROWS, F, __nv_fp8_##name, __nv_fp8x2_##name, __nv_fp8x4_##name)              \
  HALFCHECK_CVT_ROWS(HALFCHECK_FP8_ROWS, F, fp8, (narrowing_to<F, Rounding::nearest_even, false>), __NV_NOSAT,    \
                     __NV_##F)                                                                                    \
  HALFCHECK_CVT_ROWS(HALFCHECK_FP8_ROWS, F, fp8, (narrowing_to<F, Rounding::nearest_even, true>), __NV_SATFINITE, \
                     __NV_##F)                                                                                    \
  HALFCHECK_TO_HALF_ROWS(HALFCHECK_FP8_ROWS, F, fp8, __NV_##F)

#define HALFCHECK_SCALE_ROWS(mode, saturates, ...)                                                                    \
  HALFCHECK_CVT_FROM_WIDE(HALFCHECK_MX_ROWS, E8M0, e8m0, (narrowing_to<E8M0, mode, saturates>), __VA_ARGS__)          \
  HALFCHECK_CVT_PAIR(HALFCHECK_MX_ROWS, BF16, bfloat16raw, __nv_bfloat16_raw, bfloat162raw, __nv_bfloat162_raw, E8M0, \
                     e8m0, (narrowing_to<E8M0, mode, saturates>), __VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses)

namespace halfcheck::verify {

void add_cuda_e4m3(Rows& rows) { HALFCHECK_FORMAT_ROWS(E4M3, e4m3); }
void add_cuda_e5m2(Rows& rows) { HALFCHECK_FORMAT_ROWS(E5M2, e5m2); }

void add_cuda_e8m0(Rows& rows) {
  HALFCHECK_CLASS_ROWS(HALFCHECK_MX_ROWS, E8M0, __nv_fp8_e8m0, __nv_fp8x2_e8m0, __nv_fp8x4_e8m0);
  HALFCHECK_SCALE_ROWS(Rounding::toward_zero, false, __NV_NOSAT, cudaRoundZero);
  HALFCHECK_SCALE_ROWS(Rounding::toward_zero, true, __NV_SATFINITE, cudaRoundZero);
  HALFCHECK_SCALE_ROWS(Rounding::up, false, __NV_NOSAT, cudaRoundPosInf);
  HALFCHECK_SCALE_ROWS(Rounding::up, true, __NV_SATFINITE, cudaRoundPosInf);
  constexpr Contract exact = casting<E8M0, BF16>;
  HALFCHECK_MX_ROWS(1, E8M0, BF16, "__nv_cvt_e8m0_to_bf16raw", exact, __nv_cvt_e8m0_to_bf16raw(a.at(0)));
  HALFCHECK_MX_ROWS(2, E8M0, BF16, "__nv_cvt_e8m0x2_to_bf162raw", exact,
                    __nv_cvt_e8m0x2_to_bf162raw(same_bits<__nv_fp8x2_storage_t>(a)));
  HALFCHECK_MX_ROWS(2, E8M0, BF16, "cast2", exact, static_cast<__nv_bfloat162>(same_bits<__nv_fp8x2_e8m0>(a)));
}

void add_cuda_fp8(Rows& rows) {
  add_cuda_e4m3(rows);
  add_cuda_e5m2(rows);
  add_cuda_e8m0(rows);
}

}  // namespace halfcheck::verify
