// CUDA's conversions between its 16-bit floats and the integer types.
#include "verify/catalogue/cuda_rows.cuh"
#include "verify/scalar/reference/conversion.hpp"

namespace halfcheck::verify {

/// The headers promise saturation, and that NaN gives 0, except in the two 64-bit types.
template <class F, class Integer, Rounding Mode = Rounding::toward_zero>
inline constexpr Contract to_integer{
    .rules = {.rounding = Mode, .nan_integer = Integer::bits == 64 ? 0x8000000000000000U : 0},
    .source = cuda_header<F>.source};

// `stem` is the format's word in each name, and `word` is the integer type's. Only cuda_fp16.h has host code for the
// directed conversions from an integer, so DIRECTED_ROW is one row macro or the other.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names
#define HALFCHECK_CAST_ROWS(F, Tag, Native, name)                        \
  using To = reference::Convert<F, Tag>;                                 \
  using From = reference::Convert<Tag, F>;                               \
  HALFCHECK_ROW(To, name, (to_integer<F, Tag>), static_cast<Native>(a)); \
  HALFCHECK_ROW(From, name, cuda_header<F>, CudaScalar<F>(static_cast<Native>(a)))

// Every 8-bit integer is a number of both formats, so the way back has no modes.
#define HALFCHECK_BYTE_ROWS(F, stem, Tag, Native, word)                                             \
  {                                                                                                 \
    HALFCHECK_CAST_ROWS(F, Tag, Native, "cast");                                                    \
    HALFCHECK_ROW(To, "__" #stem "2" #word "_rz", (to_integer<F, Tag>), __##stem##2##word##_rz(a)); \
  }

#define HALFCHECK_INTEGER_ROWS(F, stem, DIRECTED_ROW, Tag, Native, word)                                              \
  {                                                                                                                   \
    HALFCHECK_CAST_ROWS(F, Tag, Native, "cast");                                                                      \
    HALFCHECK_ROW(To, "__" #stem "2" #word "_rz", (to_integer<F, Tag>), __##stem##2##word##_rz(a));                   \
    HALFCHECK_DEVICE_ROW(To, "__" #stem "2" #word "_rn", (to_integer<F, Tag, Rounding::nearest_even>),                \
                         __##stem##2##word##_rn(a));                                                                  \
    HALFCHECK_DEVICE_ROW(To, "__" #stem "2" #word "_ru", (to_integer<F, Tag, Rounding::up>),                          \
                         __##stem##2##word##_ru(a));                                                                  \
    HALFCHECK_DEVICE_ROW(To, "__" #stem "2" #word "_rd", (to_integer<F, Tag, Rounding::down>),                        \
                         __##stem##2##word##_rd(a));                                                                  \
    HALFCHECK_ROW(From, "assign", cuda_header<F>, assigned<F>(static_cast<Native>(a)));                               \
    HALFCHECK_ROW(From, "__" #word "2" #stem "_rn", cuda_header<F>, __##word##2##stem##_rn(a));                       \
    DIRECTED_ROW(From, "__" #word "2" #stem "_rz", rounded(cuda_header<F>, Rounding::toward_zero),                    \
                 __##word##2##stem##_rz(a));                                                                          \
    DIRECTED_ROW(From, "__" #word "2" #stem "_ru", rounded(cuda_header<F>, Rounding::up), __##word##2##stem##_ru(a)); \
    DIRECTED_ROW(From, "__" #word "2" #stem "_rd", rounded(cuda_header<F>, Rounding::down),                           \
                 __##word##2##stem##_rd(a));                                                                          \
  }

#define HALFCHECK_FORMAT_ROWS(F, stem, DIRECTED_ROW)                            \
  {                                                                             \
    using ToBool = reference::Convert<F, Bool>;                                 \
    HALFCHECK_ROW(ToBool, "cast", cuda_header<F>, static_cast<bool>(a));        \
  }                                                                             \
  HALFCHECK_BYTE_ROWS(F, stem, I8, signed char, char)                           \
  HALFCHECK_BYTE_ROWS(F, stem, U8, unsigned char, uchar)                        \
  HALFCHECK_INTEGER_ROWS(F, stem, DIRECTED_ROW, I16, short, short)              \
  HALFCHECK_INTEGER_ROWS(F, stem, DIRECTED_ROW, U16, unsigned short, ushort)    \
  HALFCHECK_INTEGER_ROWS(F, stem, DIRECTED_ROW, I32, int, int)                  \
  HALFCHECK_INTEGER_ROWS(F, stem, DIRECTED_ROW, U32, unsigned, uint)            \
  HALFCHECK_INTEGER_ROWS(F, stem, DIRECTED_ROW, I64, long long, ll)             \
  HALFCHECK_INTEGER_ROWS(F, stem, DIRECTED_ROW, U64, unsigned long long, ull) { \
    HALFCHECK_CAST_ROWS(F, Char, char, "cast/char");                            \
  }                                                                             \
  {                                                                             \
    HALFCHECK_CAST_ROWS(F, Long, long, "cast/long");                            \
  }                                                                             \
  {                                                                             \
    HALFCHECK_CAST_ROWS(F, UnsignedLong, unsigned long, "cast/long");           \
  }
// NOLINTEND(bugprone-macro-parentheses)

void add_cuda_half_integer_conversions(Rows& rows) { HALFCHECK_FORMAT_ROWS(F16, half, HALFCHECK_ROW); }
void add_cuda_bfloat16_integer_conversions(Rows& rows) { HALFCHECK_FORMAT_ROWS(BF16, bfloat16, HALFCHECK_DEVICE_ROW); }

void add_cuda_integer_conversions(Rows& rows) {
  add_cuda_half_integer_conversions(rows);
  add_cuda_bfloat16_integer_conversions(rows);
}

}  // namespace halfcheck::verify
