// CUDA's conversions between its 16-bit floats and the other floating types.
#include "verify/catalogue/cuda_rows.cuh"
#include "verify/scalar/reference/conversion.hpp"

// The two headers differ only in a word of each name, `half` or `bfloat16`.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names
#define HALFCHECK_CONVERSION_ROWS(F, stem)                                                                             \
  {                                                                                                                    \
    using ToFloat = reference::Convert<F, F32>;                                                                        \
    using ToDouble = reference::Convert<F, F64>;                                                                       \
    using FromFloat = reference::Convert<F32, F>;                                                                      \
    using FromDouble = reference::Convert<F64, F>;                                                                     \
    HALFCHECK_ROW(ToFloat, "__" #stem "2float", cuda_header<F>, __##stem##2float(a));                                  \
    HALFCHECK_ROW(ToFloat, "cast", cuda_header<F>, static_cast<float>(a));                                             \
    HALFCHECK_ROW(ToFloat, "__low2float", cuda_header<F>, __low2float(beside_another<F>(Lane::low, a)));               \
    HALFCHECK_ROW(ToFloat, "__high2float", cuda_header<F>, __high2float(beside_another<F>(Lane::high, a)));            \
    HALFCHECK_PACKED_ROW(ToFloat, "__" #stem "22float2", cuda_header<F>, __##stem##22float2(a));                       \
    HALFCHECK_ROW(ToDouble, "__" #stem "2float", cuda_header<F>, static_cast<double>(__##stem##2float(a)));            \
                                                                                                                       \
    HALFCHECK_ROW(FromFloat, "__float2" #stem, cuda_header<F>, __float2##stem(a));                                     \
    HALFCHECK_ROW(FromFloat, "__float2" #stem "_rn", cuda_header<F>, __float2##stem##_rn(a));                          \
    HALFCHECK_ROW(FromFloat, "__float2" #stem "_rz", rounded(cuda_header<F>, Rounding::toward_zero),                   \
                  __float2##stem##_rz(a));                                                                             \
    HALFCHECK_ROW(FromFloat, "__float2" #stem "_ru", rounded(cuda_header<F>, Rounding::up), __float2##stem##_ru(a));   \
    HALFCHECK_ROW(FromFloat, "__float2" #stem "_rd", rounded(cuda_header<F>, Rounding::down), __float2##stem##_rd(a)); \
    HALFCHECK_ROW(FromFloat, "cast", cuda_header<F>, CudaScalar<F>(a));                                                \
    HALFCHECK_ROW(FromFloat, "assign", cuda_header<F>, assigned<F>(a));                                                \
    HALFCHECK_ROW(FromFloat, "__float2" #stem "2_rn", cuda_header<F>, __float2##stem##2_rn(a).x);                      \
    HALFCHECK_ROW(FromFloat, "__float2" #stem "2_rn/high", cuda_header<F>, __float2##stem##2_rn(a).y);                 \
    HALFCHECK_PACKED_ROW(FromFloat, "__floats2" #stem "2_rn", cuda_header<F>, __floats2##stem##2_rn(a.x, a.y));        \
    HALFCHECK_PACKED_ROW(FromFloat, "__float22" #stem "2_rn", cuda_header<F>, __float22##stem##2_rn(a));               \
                                                                                                                       \
    HALFCHECK_ROW(FromDouble, "__double2" #stem, cuda_header<F>, __double2##stem(a));                                  \
    HALFCHECK_ROW(FromDouble, "cast", cuda_header<F>, CudaScalar<F>(a));                                               \
    HALFCHECK_ROW(FromDouble, "assign", cuda_header<F>, assigned<F>(a));                                               \
  }
// NOLINTEND(bugprone-macro-parentheses)

namespace halfcheck::verify {

template <class F>
HALFCHECK_HOST_DEVICE CudaPair<F> beside_another(Lane lane, CudaScalar<F> value) {
  const auto word = same_bits<std::uint16_t>(value);
  return same_bits<CudaPair<F>>(in_lane(lane, word, neighbour_of(word, 0)));
}

void add_cuda_conversions(Rows& rows) {
  HALFCHECK_CONVERSION_ROWS(F16, half);
  HALFCHECK_CONVERSION_ROWS(BF16, bfloat16);

  using ToBfloat16 = reference::Tabulated<F16, Unary::identity, BF16>;
  using ToHalf = reference::Tabulated<BF16, Unary::identity, F16>;
  HALFCHECK_ROW(ToBfloat16, "cast", cuda_header<BF16>, __nv_bfloat16(a));
  HALFCHECK_ROW(ToHalf, "cast", cuda_header<F16>, __half(a));
}

}  // namespace halfcheck::verify
