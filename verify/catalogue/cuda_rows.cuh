#pragma once

#include "verify/catalogue/rows.hpp"

// Rows for CUDA's intrinsics. Without the toolkit the same files are compiled as C++: the expressions are dropped
// unread, and the rows remain, so that they are listed and shown as skipped.
//
// `Op` is a reference type, spelt without a comma, and `contract` a constant expression.

#if HALFCHECK_WITH_CUDA
#include <cuda_fp16.h>

#include "verify/adapter/device_subject.cuh"
#endif

namespace halfcheck::verify {

inline constexpr Contract cuda_fp16{.source = "cuda_fp16.h"};

}  // namespace halfcheck::verify

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#if HALFCHECK_WITH_CUDA
#define HALFCHECK_CUDA_ON_DEVICE(Op, contract, ...) HALFCHECK_DEVICE_SUBJECT(Op, __half, (contract).rules, __VA_ARGS__)
#define HALFCHECK_CUDA_ON_HOST(Op, ...) \
  host_subject<typename Op::Function, __half>([] HALFCHECK_EXPRESSION(__VA_ARGS__))
#else
#define HALFCHECK_CUDA_ON_DEVICE(Op, contract, ...) \
  unavailable_subject(Target::cuda, "halfcheck was built without the CUDA Toolkit")
#define HALFCHECK_CUDA_ON_HOST(Op, ...) unavailable_subject(Target::cpu, "halfcheck was built without the CUDA Toolkit")
#endif

/// An expression that exists only in device code.
#define HALFCHECK_DEVICE_ROW(Op, name, contract, ...) \
  add_row<Op>(rows, name, contract, HALFCHECK_CUDA_ON_DEVICE(Op, contract, __VA_ARGS__))

/// An expression that CUDA's header implements for the device and, separately, for the host: two checks.
#define HALFCHECK_ROW(Op, name, contract, ...)           \
  HALFCHECK_DEVICE_ROW(Op, name, contract, __VA_ARGS__); \
  add_row<Op>(rows, name, contract, HALFCHECK_CUDA_ON_HOST(Op, __VA_ARGS__))
// NOLINTEND(bugprone-macro-parentheses)
