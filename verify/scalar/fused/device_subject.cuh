#pragma once

#include "verify/scalar/fused/fused_kernel.cuh"
#include "verify/scalar/subject/native.hpp"
#include "verify/scalar/subject/routine.hpp"

namespace halfcheck::verify {

template <class Function, class OnWords>
__global__ void batch_kernel(Batch batch, OnWords subject) {
  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i >= batch.count) return;
  static_cast<typename Shape<Function>::Result::Word*>(batch.results)[i] =
      Shape<Function>::load(batch.a, batch.b, batch.c, i, subject);
}

template <class Op, bool ByIntervals, class OnWords, class ConstantRules>
struct DeviceLaunches {
  OnWords on_words;
  ConstantRules constant_rules;

  static void run(const Routine::State& state, const Batch& batch) {
    constexpr unsigned threads = 256;
    const auto blocks = static_cast<unsigned>((batch.count + threads - 1) / threads);
    batch_kernel<typename Op::Function>
        <<<blocks, threads, 0, cudaStreamPerThread>>>(batch, state.as<DeviceLaunches>().on_words);
  }
  static void run_fused(const Routine::State& state, const FusedLaunch& launch) {
    const auto& held = state.as<DeviceLaunches>();
    fused::launch_sweep<Op, ByIntervals>(launch, held.on_words, held.constant_rules);
  }
};

/// A device routine from `function(a, b, c)`, whose 16-bit float operands have type `Half`. An operation with 2^32 or
/// 2^48 inputs also gets a fused kernel, compiled for `rules`; `constant_rules()` must return them on the device.
/// `ByIntervals` may be true only where fused::has_interval_test() is.
template <class Op, class Half, bool ByIntervals = false, class Callable, class ConstantRules>
Routine device_routine(Callable function, const Rules& rules, ConstantRules constant_rules) {
  using Function = typename Op::Function;
  using Launches = DeviceLaunches<Op, ByIntervals, OnWords<Function, Half, Callable>, ConstantRules>;
  Routine routine{
      .target = Target::cuda, .run = Launches::run, .fused_rules = rules, .fused_uses_intervals = ByIntervals};
  routine.state.hold(Launches{{function}, constant_rules});
  if constexpr (Shape<Function>::input_bits == 32 || Shape<Function>::input_bits == 48) {
    routine.run_fused = Launches::run_fused;
  }
  return routine;
}

template <class Op, class Half, bool ByIntervals = false, class Callable, class ConstantRules>
Subject device_subject(Callable function, const Rules& rules, ConstantRules constant_rules) {
  return subject_of(device_routine<Op, Half, ByIntervals>(function, rules, constant_rules));
}

}  // namespace halfcheck::verify
