#pragma once

#include <string>

#include "verify/catalogue/cuda_rows.cuh"
#include "verify/scalar/reference/conversion.hpp"

// What the rows of cuda_fp8.h, cuda_fp6.h and cuda_fp4.h share. An expression names the type of its operand, as in
// `same_bits<float2>(a)`.

#if HALFCHECK_WITH_CUDA_HEADERS
#include <cuda_fp8.h>
#endif

namespace halfcheck::verify {

template <class F>
inline constexpr const char* small_header = F::bits == 8 ? "cuda_fp8.h" : (F::bits == 6 ? "cuda_fp6.h" : "cuda_fp4.h");

template <class F, Rounding Mode, bool Saturates>
inline constexpr Contract narrowing_to{
    .rules = {.rounding = Mode, .saturates = Saturates, .is_total = !F::format.has_nan || F::format.is_positive},
    .source = small_header<F>};

/// That of the classes' constructors.
template <class F>
inline constexpr Contract constructing = narrowing_to < F,
                          F::format.is_positive ? Rounding::up : Rounding::nearest_even, F::format.has_nan > ;

template <class F, class To>
inline constexpr Contract casting{
    .rules = {.rounding = To::type.is_floating() ? Rounding::nearest_even : Rounding::toward_zero,
              .nan_integer = To::bits == 64 && !To::type.is_floating() ? 0x8000000000000000U : 0},
    .source = small_header<F>};

/// The lane becomes the variant, after the arguments of an `__nv_cvt` function.
void add_lane(Rows& rows, OperationName operation, std::string name, const Contract& contract, const Routine& routine,
              unsigned lane, unsigned lanes);

template <unsigned Count>
struct InLanes {
  template <class Op, class Place, class Callable>
  [[gnu::cold]] void add(Rows& rows, const char* name, const Contract& contract, const Place& place,
                         Callable function) const {
    using From = typename reference::ShapeOf<Op>::template Operand<0>;
    for (unsigned lane = 0; lane < Count; ++lane) {
      OnLaneOf<From, reference::ResultOf<Op>, Count, Callable> adapter{function, lane};
      Routine routine = place.template routine<typename From::Word>(adapter);
      adapter.flipped = ~std::uint64_t{0};
      routine.has_other_lane = Count > 1;
      routine.beside_others = place.template routine<typename From::Word>(adapter).state;
      add_lane(rows, Op::name, name, contract, routine, lane, Count);
    }
  }
};

/// For rows that this toolkit cannot compile.
struct Undeclared {
  Target target;

  template <class Half, class Callable>
  Routine routine(Callable /*function*/) const {
    return {.target = target, .unavailable = "it needs CUDA 12.8"};
  }
};

}  // namespace halfcheck::verify

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names
#define HALFCHECK_FP8_ROWS(Count, From, To, name, contract, ...)       \
  {                                                                    \
    using Op = reference::Convert<From, To>;                           \
    HALFCHECK_ROWS(InLanes<Count>{}, Op, name, contract, __VA_ARGS__); \
  }

#define HALFCHECK_UNDECLARED_ROWS(Count, From, To, name, contract, ...) \
  for (const Target target : {Target::cuda, Target::cpu})               \
    InLanes<Count>{}.add<reference::Convert<From, To>>(rows, name, contract, Undeclared{target}, NoOperand{});

#if HALFCHECK_WITH_CUDA_HEADERS && CUDART_VERSION < 12080
#define HALFCHECK_MX_ROWS HALFCHECK_UNDECLARED_ROWS
#else
#define HALFCHECK_MX_ROWS HALFCHECK_FP8_ROWS
#endif

#if HALFCHECK_WITH_CUDA_HEADERS && CUDART_VERSION >= 13000
#define HALFCHECK_ALIGNED_ROWS(ROWS, F, Four)                                    \
  ROWS(4, F64, F, "cast4/16a", constructing<F>, Four(same_bits<double4_16a>(a))) \
  ROWS(4, F64, F, "cast4/32a", constructing<F>, Four(same_bits<double4_32a>(a)))
#else
#define HALFCHECK_ALIGNED_ROWS(ROWS, F, Four)
#endif

#define HALFCHECK_INTEGER_CASTS(ROWS, F, One, Tag, Native, name)    \
  ROWS(1, Tag, F, name, constructing<F>, One(same_bits<Native>(a))) \
  ROWS(1, F, Tag, name, (casting<F, Tag>), static_cast<Native>(same_bits<One>(a)))

/// The constructors and the conversion operators of the classes for one, two and four values.
#define HALFCHECK_CLASS_ROWS(ROWS, F, One, Two, Four)                                                           \
  ROWS(1, F16, F, "cast", constructing<F>, One(same_bits<__half>(a)))                                           \
  ROWS(1, BF16, F, "cast", constructing<F>, One(same_bits<__nv_bfloat16>(a)))                                   \
  ROWS(1, F32, F, "cast", constructing<F>, One(same_bits<float>(a)))                                            \
  ROWS(1, F64, F, "cast", constructing<F>, One(same_bits<double>(a)))                                           \
  ROWS(2, F16, F, "cast2", constructing<F>, Two(same_bits<__half2>(a)))                                         \
  ROWS(2, BF16, F, "cast2", constructing<F>, Two(same_bits<__nv_bfloat162>(a)))                                 \
  ROWS(2, F32, F, "cast2", constructing<F>, Two(same_bits<float2>(a)))                                          \
  ROWS(2, F64, F, "cast2", constructing<F>, Two(same_bits<double2>(a)))                                         \
  ROWS(4, F16, F, "cast4", constructing<F>, Four(same_bits<__half2>(a.pair(0)), same_bits<__half2>(a.pair(1)))) \
  ROWS(4, BF16, F, "cast4", constructing<F>,                                                                    \
       Four(same_bits<__nv_bfloat162>(a.pair(0)), same_bits<__nv_bfloat162>(a.pair(1))))                        \
  ROWS(4, F32, F, "cast4", constructing<F>, Four(same_bits<float4>(a)))                                         \
  ROWS(4, F64, F, "cast4", constructing<F>, Four(same_bits<double4>(a)))                                        \
  HALFCHECK_ALIGNED_ROWS(ROWS, F, Four)                                                                         \
  ROWS(1, F, F16, "cast", (casting<F, F16>), static_cast<__half>(same_bits<One>(a)))                            \
  ROWS(1, F, BF16, "cast", (casting<F, BF16>), static_cast<__nv_bfloat16>(same_bits<One>(a)))                   \
  ROWS(1, F, F32, "cast", (casting<F, F32>), static_cast<float>(same_bits<One>(a)))                             \
  ROWS(1, F, F64, "cast", (casting<F, F64>), static_cast<double>(same_bits<One>(a)))                            \
  ROWS(2, F, F16, "cast2", (casting<F, F16>), static_cast<__half2>(same_bits<Two>(a)))                          \
  ROWS(2, F, F32, "cast2", (casting<F, F32>), static_cast<float2>(same_bits<Two>(a)))                           \
  ROWS(4, F, F32, "cast4", (casting<F, F32>), static_cast<float4>(same_bits<Four>(a)))                          \
  ROWS(1, F, Bool, "cast", (casting<F, Bool>), static_cast<bool>(same_bits<One>(a)))                            \
  ROWS(1, F, I8, "cast", (casting<F, I8>), static_cast<signed char>(same_bits<One>(a)))                         \
  ROWS(1, F, U8, "cast", (casting<F, U8>), static_cast<unsigned char>(same_bits<One>(a)))                       \
  ROWS(1, F, Char, "cast/char", (casting<F, Char>), static_cast<char>(same_bits<One>(a)))                       \
  HALFCHECK_INTEGER_CASTS(ROWS, F, One, I16, short, "cast")                                                     \
  HALFCHECK_INTEGER_CASTS(ROWS, F, One, U16, unsigned short, "cast")                                            \
  HALFCHECK_INTEGER_CASTS(ROWS, F, One, I32, int, "cast")                                                       \
  HALFCHECK_INTEGER_CASTS(ROWS, F, One, U32, unsigned, "cast")                                                  \
  HALFCHECK_INTEGER_CASTS(ROWS, F, One, I64, long long, "cast")                                                 \
  HALFCHECK_INTEGER_CASTS(ROWS, F, One, U64, unsigned long long, "cast")                                        \
  HALFCHECK_INTEGER_CASTS(ROWS, F, One, Long, long, "cast/long")                                                \
  HALFCHECK_INTEGER_CASTS(ROWS, F, One, UnsignedLong, unsigned long, "cast/long")

/// `__nv_cvt_STEM_to_KIND`, and its form for pairs. Their further arguments follow the contract.
#define HALFCHECK_CVT_PAIR(ROWS, From, stem, One, pair_stem, Two, F, kind, contract, ...) \
  ROWS(1, From, F, "__nv_cvt_" #stem "_to_" #kind, contract,                              \
       __nv_cvt_##stem##_to_##kind(same_bits<One>(a), __VA_ARGS__))                       \
  ROWS(2, From, F, "__nv_cvt_" #pair_stem "_to_" #kind "x2", contract,                    \
       __nv_cvt_##pair_stem##_to_##kind##x2(same_bits<Two>(a), __VA_ARGS__))

#define HALFCHECK_CVT_FROM_WIDE(ROWS, ...)                                 \
  HALFCHECK_CVT_PAIR(ROWS, F32, float, float, float2, float2, __VA_ARGS__) \
  HALFCHECK_CVT_PAIR(ROWS, F64, double, double, double2, double2, __VA_ARGS__)

#define HALFCHECK_CVT_ROWS(ROWS, ...)                                                    \
  HALFCHECK_CVT_FROM_WIDE(ROWS, __VA_ARGS__)                                             \
  HALFCHECK_CVT_PAIR(ROWS, F16, halfraw, __half_raw, halfraw2, __half2_raw, __VA_ARGS__) \
  HALFCHECK_CVT_PAIR(ROWS, BF16, bfloat16raw, __nv_bfloat16_raw, bfloat16raw2, __nv_bfloat162_raw, __VA_ARGS__)

#define HALFCHECK_TO_HALF_ROWS(ROWS, F, kind, interpretation)                               \
  ROWS(1, F, F16, "__nv_cvt_" #kind "_to_halfraw", (casting<F, F16>),                       \
       __nv_cvt_##kind##_to_halfraw(same_bits<__nv_##kind##_storage_t>(a), interpretation)) \
  ROWS(2, F, F16, "__nv_cvt_" #kind "x2_to_halfraw2", (casting<F, F16>),                    \
       __nv_cvt_##kind##x2_to_halfraw2(same_bits<__nv_##kind##x2_storage_t>(a), interpretation))
// NOLINTEND(bugprone-macro-parentheses)
