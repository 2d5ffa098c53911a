// CUDA's conversions between half and the wider floating types.
#include "verify/catalogue/cuda_rows.cuh"
#include "verify/reference/conversion.hpp"

namespace halfcheck::verify {

void add_cuda_conversions(Rows& rows) {
  using ToFloat = reference::Convert<F16, F32>;
  using ToDouble = reference::Convert<F16, F64>;
  using FromFloat = reference::Convert<F32, F16>;
  using FromDouble = reference::Convert<F64, F16>;

  HALFCHECK_ROW(ToFloat, "__half2float", cuda_fp16, __half2float(a));
  HALFCHECK_ROW(ToFloat, "cast", cuda_fp16, static_cast<float>(a));
  HALFCHECK_ROW(ToDouble, "__half2float", cuda_fp16, static_cast<double>(__half2float(a)));

  HALFCHECK_ROW(FromFloat, "__float2half", cuda_fp16, __float2half(a));
  HALFCHECK_ROW(FromFloat, "__float2half_rn", cuda_fp16, __float2half_rn(a));
  HALFCHECK_ROW(FromFloat, "__float2half_rz", rounded(cuda_fp16, Rounding::toward_zero), __float2half_rz(a));
  HALFCHECK_ROW(FromFloat, "__float2half_ru", rounded(cuda_fp16, Rounding::up), __float2half_ru(a));
  HALFCHECK_ROW(FromFloat, "__float2half_rd", rounded(cuda_fp16, Rounding::down), __float2half_rd(a));
  HALFCHECK_ROW(FromFloat, "cast", cuda_fp16, __half(a));

  HALFCHECK_ROW(FromDouble, "__double2half", cuda_fp16, __double2half(a));
  HALFCHECK_ROW(FromDouble, "cast", cuda_fp16, __half(a));
}

}  // namespace halfcheck::verify
