#pragma once

#include <algorithm>
#include <limits>
#include <type_traits>

#include "verify/catalogue/rows.hpp"
#include "verify/run/device/toolkit.hpp"
#include "verify/scalar/reference/expectation.hpp"
#include "verify/scalar/reference/tabulated.hpp"
#include "verify/scalar/subject/lanes.hpp"

// Rows for CUDA's intrinsics. Without device code the same files are compiled as C++. The device's expressions are
// dropped unread, as are the host's without the headers. The rows remain, so that they are listed and shown as skipped.
//
// `Op` is a reference type, spelt without a comma, and `contract` a constant expression. Operands have the half or
// bfloat16 type that `Op` calls for, so a list that is a template of the format serves both headers.

#if HALFCHECK_WITH_CUDA
#include "verify/scalar/fused/device_subject.cuh"
#endif

namespace halfcheck::verify {

/// What the comments of the format's header promise, unless a row says more.
template <class F>
inline constexpr Contract cuda_header{.source = std::is_same_v<F, F16> ? "cuda_fp16.h" : "cuda_bf16.h"};

template <class F>
inline constexpr Contract gives_canonical_nan{.rules = {.canonical_nan = true}, .source = cuda_header<F>.source};

/// `char` and `long` have conversions of their own, which must act as those of the type of the same range do.
using Char = std::conditional_t<std::numeric_limits<char>::is_signed, I8, U8>;
using Long = std::conditional_t<sizeof(long) == 8, I64, I32>;
using UnsignedLong = std::conditional_t<sizeof(long) == 8, U64, U32>;

/// The 16-bit format of an operation's operands, or else of its result.
template <class Op, class First = typename reference::ShapeOf<Op>::template Operand<0>>
using FormatOf = std::conditional_t<First::type.is_floating() && First::bits == 16, First, reference::ResultOf<Op>>;

#ifdef __CUDA_ARCH_LIST__
inline constexpr int oldest_architecture = std::min({__CUDA_ARCH_LIST__});
#else
inline constexpr int oldest_architecture = 800;
#endif

#if HALFCHECK_WITH_CUDA_HEADERS
template <class F>
using CudaScalar = std::conditional_t<std::is_same_v<F, F16>, __half, __nv_bfloat16>;
template <class F>
using CudaPair = std::conditional_t<std::is_same_v<F, F16>, __half2, __nv_bfloat162>;
#else
template <class F>
using CudaScalar = std::uint16_t;
template <class F>
using CudaPair = std::uint32_t;
using float2 = std::uint64_t;  // NOLINT(readability-identifier-naming): CUDA's name
#endif

#if HALFCHECK_WITH_CUDA
/// Why this build's headers have no device function for `Op`, or null if they have.
template <class Op>
constexpr const char* why_undeclared() {
  using F = FormatOf<Op>;
  if (std::is_same_v<Op, reference::Tabulated<F, Unary::tanh>> && CUDART_VERSION < 12080) return "it needs CUDA 12.8";
  if (std::is_same_v<F, BF16> && reference::ShapeOf<Op>::arity == 3 && oldest_architecture < 800) {
    return "it needs a build for compute capability 8.0 and later only";
  }
  return nullptr;
}

/// All the rules that a fused kernel of the catalogue is compiled for. Under any others it would not be used.
template <Rounding Mode, bool CanonicalNan, bool Saturates, bool IsTotal>
struct FixedRules {
  HALFCHECK_HOST_DEVICE constexpr Rules operator()() const {
    return {.rounding = Mode, .canonical_nan = CanonicalNan, .saturates = Saturates, .is_total = IsTotal};
  }
};

/// The counterpart of OnHost.
template <class Op, class Fixed>
struct OnDevice {
  template <class Half, class Callable>
  Routine routine([[maybe_unused]] Callable function) const {
    constexpr Fixed rules;
    if constexpr (constexpr const char* reason = why_undeclared<Op>(); reason != nullptr) {
      return {.target = Target::cuda, .unavailable = reason};
    } else {
      return device_routine<Op, Half, fused::has_interval_test<Op>(rules())>(function, rules(), rules);
    }
  }
};
#else
struct WithoutToolkit {
  Target target;

  template <class Half, class Callable>
  Routine routine(Callable /*function*/) const {
    return {.target = target, .unavailable = "halfcheck was built without the CUDA Toolkit"};
  }
};
#endif

template <class F, class T>
HALFCHECK_HOST_DEVICE CudaScalar<F> assigned(T value) {
  CudaScalar<F> target;
  target = value;
  return target;
}

// The forms in which an expression takes its operands. Each adds the rows of one expression on one target.

struct Scalar {
  template <class Op, class Place, class Callable>
  [[gnu::cold]] void add(Rows& rows, const char* name, const Contract& contract, const Place& place,
                         Callable function) const {
    add_row(rows, Op::name, name, contract, place.template routine<CudaScalar<FormatOf<Op>>>(function));
  }
};

/// Pairs, with a result in each lane. A comparison gives `truth` in a lane where it holds.
struct EachLane {
  std::uint16_t truth = 0;

  template <class Op, class Place, class Callable>
  [[gnu::cold]] void add(Rows& rows, const char* name, const Contract& contract, const Place& place,
                         Callable function) const {
    using Adapter = OnLane<typename Op::Function, CudaPair<FormatOf<Op>>, float2, Callable>;
    for (const Lane lane : {Lane::low, Lane::high}) {
      add_row(rows, Op::name, name, contract, lane_routine(place, Adapter{function, lane, truth}), lane);
    }
  }
};

/// Pairs, with one result: whether `predicate` holds in both lanes.
struct AllLanes {
  Relation predicate;

  template <class Op, class Place, class Callable>
  [[gnu::cold]] void add(Rows& rows, const char* name, const Contract& contract, const Place& place,
                         Callable function) const {
    using F = FormatOf<Op>;
    for (const Lane lane : {Lane::low, Lane::high}) {
      const OnBothLanes<CudaPair<F>, Callable> adapter{function, lane, operands_where(F::format, predicate, true),
                                                       operands_where(F::format, predicate, false)};
      add_row(rows, Op::name, name, contract, place.template routine<std::uint16_t>(adapter), lane);
    }
  }
};

}  // namespace halfcheck::verify

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#if HALFCHECK_WITH_CUDA
#define HALFCHECK_ON_DEVICE(Op, contract)                                                                        \
  OnDevice<Op, FixedRules<(contract).rules.rounding, (contract).rules.canonical_nan, (contract).rules.saturates, \
                          (contract).rules.is_total>>()
#define HALFCHECK_DEVICE_LAMBDA(...) [] __device__ HALFCHECK_EXPRESSION(__VA_ARGS__)
#else
#define HALFCHECK_ON_DEVICE(Op, contract) (WithoutToolkit{Target::cuda})
#define HALFCHECK_DEVICE_LAMBDA(...) (NoOperand{})
#endif

#if HALFCHECK_WITH_CUDA_HEADERS
#define HALFCHECK_ON_HOST(Op) OnHost<typename Op::Function>()
#define HALFCHECK_HOST_LAMBDA(...) [] HALFCHECK_EXPRESSION(__VA_ARGS__)
#else
#define HALFCHECK_ON_HOST(Op) (WithoutToolkit{Target::cpu})
#define HALFCHECK_HOST_LAMBDA(...) (NoOperand{})
#endif

/// An expression that exists only in device code.
#define HALFCHECK_DEVICE_ROWS(form, Op, name, contract, ...) \
  (form).add<Op>(rows, name, contract, HALFCHECK_ON_DEVICE(Op, contract), HALFCHECK_DEVICE_LAMBDA(__VA_ARGS__))

/// An expression that CUDA's header implements for the device and, separately, for the host.
#define HALFCHECK_ROWS(form, Op, name, contract, ...)           \
  HALFCHECK_DEVICE_ROWS(form, Op, name, contract, __VA_ARGS__); \
  (form).add<Op>(rows, name, contract, HALFCHECK_ON_HOST(Op), HALFCHECK_HOST_LAMBDA(__VA_ARGS__))

#define HALFCHECK_DEVICE_ROW(...) HALFCHECK_DEVICE_ROWS(Scalar{}, __VA_ARGS__)
#define HALFCHECK_ROW(...) HALFCHECK_ROWS(Scalar{}, __VA_ARGS__)
#define HALFCHECK_PACKED_DEVICE_ROW(...) HALFCHECK_DEVICE_ROWS(EachLane{}, __VA_ARGS__)
#define HALFCHECK_PACKED_ROW(...) HALFCHECK_ROWS(EachLane{}, __VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses)
