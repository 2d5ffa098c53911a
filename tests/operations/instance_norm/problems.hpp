#pragma once

#include <utility>
#include <vector>

#include "verify/operations/instance_norm/checks.hpp"
#include "verify/run/device/guarded_buffer.hpp"
#include "verify/tensor/launch.hpp"

// Small problems for tests, and the ways to run and judge them.
namespace halfcheck::tests {

namespace norm = verify::instance_norm;

/// One plane of `size` elements that repeats `values`, with scale 1 and bias 0.
inline norm::Problem plane_of(const std::vector<double>& values, std::size_t size, const norm::Variant& variant = {}) {
  const auto input = [&](std::size_t, std::size_t i, std::uint64_t) { return values[i % values.size()]; };
  return make_problem({.norm = {.width = size}, .input = input}, variant, 1);
}

inline norm::Problem noisy(const InstanceNorm& shape, double mean, const norm::Variant& variant = {}) {
  const auto input = [=](std::size_t, std::size_t, std::uint64_t random) { return mean + verify::noise(random); };
  const auto scale = [](std::size_t, std::uint64_t random) { return 1.5 + verify::noise(random) / 4; };
  const auto bias = [](std::size_t, std::uint64_t random) { return verify::noise(random); };
  return make_problem({.norm = shape, .input = input, .scale = scale, .bias = bias}, variant, 1);
}

inline verify::Outputs outputs_of(const norm::NormKernel& kernel, const norm::Problem& problem,
                                  Target target = Target::cpu, const verify::RunContext& context = {}) {
  return launch_guarded(make_case(problem, {.kernel = kernel}, 1), target, verify::first_fill, context).outputs;
}

inline verify::Result result_of(const verify::Check& check) {
  verify::RunContext context;
  return run_check(check, context);
}

/// `outputs` are the output, or the three gradients.
inline verify::Result judged(const norm::Problem& problem, verify::Outputs outputs,
                             const InstanceNormContract& contract = {}) {
  using norm::Role;
  const auto roles = problem.has_backward() ? std::vector{Role::grad_input, Role::grad_scale, Role::grad_bias}
                                            : std::vector{Role::output};
  return result_of(check_of_given(problem, contract, roles, std::move(outputs)));
}

inline double element(const verify::Outputs& outputs, std::size_t index) { return verify::Values(outputs[0])[index]; }

inline constexpr InstanceNormContract tight{.accuracy = Accuracy::tight};
inline constexpr norm::Variant in_float{.type = verify::F32::type, .weights = verify::F32::type};

}  // namespace halfcheck::tests
