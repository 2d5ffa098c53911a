#pragma once

#include "verify/adapter/native.hpp"
#include "verify/engine/fused_kernel.cuh"
#include "verify/engine/subject.hpp"

namespace halfcheck::verify {

template <class Function, class OnWords>
__global__ void batch_kernel(Batch batch, OnWords subject) {
  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i >= batch.count) return;
  static_cast<typename Shape<Function>::Result::Word*>(batch.results)[i] =
      Shape<Function>::load(batch.a, batch.b, batch.c, i, subject);
}

/// A device subject from `function(a, b, c)`, whose 16-bit float operands have type `Half`. An operation with 2^32 or
/// 2^48 inputs also gets a fused kernel, compiled for `rules`; `constant_rules()` must return them on the device.
/// `Screened` may be true only where fused::is_screened() is.
template <class Op, class Half, bool Screened = false, class Callable, class ConstantRules>
Subject device_subject(Callable function, const Rules& rules, [[maybe_unused]] ConstantRules constant_rules) {
  using Function = typename Op::Function;
  const OnWords<Function, Half, Callable> on_words{function};
  Subject subject{.target = Target::cuda, .fused_rules = rules, .fused_screens = Screened};
  subject.run = [on_words](const Batch& batch) {
    constexpr unsigned threads = 256;
    const auto blocks = static_cast<unsigned>((batch.count + threads - 1) / threads);
    batch_kernel<Function><<<blocks, threads, 0, cudaStreamPerThread>>>(batch, on_words);
  };
  if constexpr (Shape<Function>::input_bits == 32 || Shape<Function>::input_bits == 48) {
    subject.run_fused = [=](const FusedLaunch& launch) {
      fused::launch_sweep<Op, Screened>(launch, on_words, constant_rules);
    };
  }
  return subject;
}

}  // namespace halfcheck::verify

/// A device subject from an expression of `a`, `b` and `c`. `rules` must be a constant expression.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define HALFCHECK_DEVICE_SUBJECT(Op, Half, rules, ...)                                               \
  ::halfcheck::verify::device_subject<Op, Half, ::halfcheck::verify::fused::is_screened<Op>(rules)>( \
      [] __device__ HALFCHECK_EXPRESSION(__VA_ARGS__), rules, [] __device__() {                      \
        constexpr ::halfcheck::verify::Rules constant = rules;                                       \
        return constant;                                                                             \
      })
// NOLINTEND(bugprone-macro-parentheses)
