// CUDA's conversions between half and the integer types.
#include "verify/catalogue/cuda_rows.cuh"
#include "verify/reference/conversion.hpp"

namespace halfcheck::verify {

template <class Integer>
using ToInteger = reference::Convert<F16, Integer>;
template <class Integer>
using FromInteger = reference::Convert<Integer, F16>;

/// The header promises saturation, and that NaN gives 0, except in the two 64-bit types.
template <class Integer, Rounding Mode>
inline constexpr Contract to_integer{
    .rules = {.rounding = Mode, .nan_integer = Integer::bits == 64 ? 0x8000000000000000U : 0},
    .source = cuda_fp16.source};

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define HALFCHECK_INTEGER_ROWS(Tag, Native, word)                                                                      \
  HALFCHECK_DEVICE_ROW(ToInteger<Tag>, "__half2" #word "_rn", (to_integer<Tag, Rounding::nearest_even>),               \
                       __half2##word##_rn(a));                                                                         \
  HALFCHECK_ROW(ToInteger<Tag>, "__half2" #word "_rz", (to_integer<Tag, Rounding::toward_zero>),                       \
                __half2##word##_rz(a));                                                                                \
  HALFCHECK_DEVICE_ROW(ToInteger<Tag>, "__half2" #word "_ru", (to_integer<Tag, Rounding::up>), __half2##word##_ru(a)); \
  HALFCHECK_DEVICE_ROW(ToInteger<Tag>, "__half2" #word "_rd", (to_integer<Tag, Rounding::down>),                       \
                       __half2##word##_rd(a));                                                                         \
  HALFCHECK_ROW(ToInteger<Tag>, "cast", (to_integer<Tag, Rounding::toward_zero>), static_cast<Native>(a));             \
  HALFCHECK_ROW(FromInteger<Tag>, "__" #word "2half_rn", cuda_fp16, __##word##2half_rn(a));                            \
  HALFCHECK_ROW(FromInteger<Tag>, "__" #word "2half_rz", rounded(cuda_fp16, Rounding::toward_zero),                    \
                __##word##2half_rz(a));                                                                                \
  HALFCHECK_ROW(FromInteger<Tag>, "__" #word "2half_ru", rounded(cuda_fp16, Rounding::up), __##word##2half_ru(a));     \
  HALFCHECK_ROW(FromInteger<Tag>, "__" #word "2half_rd", rounded(cuda_fp16, Rounding::down), __##word##2half_rd(a));   \
  HALFCHECK_ROW(FromInteger<Tag>, "cast", cuda_fp16, __half(static_cast<Native>(a)))

// The header has one intrinsic for each 8-bit type. Every 8-bit integer is a half, so the way back has no modes.
#define HALFCHECK_BYTE_ROWS(Tag, Native, word)                                                             \
  HALFCHECK_ROW(ToInteger<Tag>, "__half2" #word "_rz", (to_integer<Tag, Rounding::toward_zero>),           \
                __half2##word##_rz(a));                                                                    \
  HALFCHECK_ROW(ToInteger<Tag>, "cast", (to_integer<Tag, Rounding::toward_zero>), static_cast<Native>(a)); \
  HALFCHECK_ROW(FromInteger<Tag>, "cast", cuda_fp16, __half(static_cast<Native>(a)))
// NOLINTEND(bugprone-macro-parentheses)

void add_cuda_integer_conversions(Rows& rows) {
  HALFCHECK_ROW(ToInteger<Bool>, "cast", cuda_fp16, static_cast<bool>(a));
  HALFCHECK_BYTE_ROWS(I8, signed char, char);
  HALFCHECK_BYTE_ROWS(U8, unsigned char, uchar);
  HALFCHECK_INTEGER_ROWS(I16, short, short);
  HALFCHECK_INTEGER_ROWS(U16, unsigned short, ushort);
  HALFCHECK_INTEGER_ROWS(I32, int, int);
  HALFCHECK_INTEGER_ROWS(U32, unsigned, uint);
  HALFCHECK_INTEGER_ROWS(I64, long long, ll);
  HALFCHECK_INTEGER_ROWS(U64, unsigned long long, ull);
}

}  // namespace halfcheck::verify
