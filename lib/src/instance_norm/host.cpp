// Instance norm on the host, on the calling thread.
#include <algorithm>
#include <vector>

#include "arithmetic.hpp"

namespace halfcheck {
namespace detail::norm {
namespace {

/// Calls `visit(plane, begin, end)` with the offsets of every run of up to 1,024 elements of a plane. Short runs keep
/// the sums shallow, and let interleaved planes share their cache lines.
template <class Visit>
void for_each_run(const Geometry& geometry, Visit visit) {
  constexpr std::size_t run = 1024;
  for (std::size_t group = 0; group < geometry.planes(); group += geometry.stride) {
    for (std::size_t row = 0; row < geometry.size; row += run) {
      for (std::size_t index = group; index < group + geometry.stride; ++index) {
        const Plane plane = geometry.plane(index);
        visit(plane, plane.first + row * geometry.stride,
              plane.first + std::min(row + run, geometry.size) * geometry.stride);
      }
    }
  }
}

template <class Pass>
float gradient_at(const Pass& pass, std::size_t offset) {
  if constexpr (Pass::reads_gradient) {
    return widen(pass.grad_output[offset]);
  } else {
    return 0;
  }
}

template <class Pass, class Finisher>
void sum_planes(const Geometry& geometry, const Pass& pass, const Finisher& finisher) {
  std::vector<Sums> totals(geometry.planes());
  for_each_run(geometry, [&](const Plane& plane, std::size_t begin, std::size_t end) {
    const auto state = pass.state(plane);
    Sums sums{};
    for (std::size_t i = begin; i < end; i += geometry.stride) {
      pass.add(state, widen(pass.input[i]), gradient_at(pass, i), sums);
    }
    totals[plane.index].add(sums);
  });
  for (std::size_t i = 0; i < totals.size(); ++i) finisher.finish(geometry.plane(i), geometry.size, totals[i]);
}

template <class Pass>
void map_planes(const Geometry& geometry, const Pass& pass) {
  for_each_run(geometry, [&](const Plane& plane, std::size_t begin, std::size_t end) {
    const auto state = pass.state(plane);
    for (std::size_t i = begin; i < end; i += geometry.stride) {
      pass.output[i] = pass.map(state, widen(pass.input[i]), gradient_at(pass, i));
    }
  });
}

}  // namespace
}  // namespace detail::norm

namespace parts = detail::norm;

template <class T, class W>
void instance_norm_on_host(const InstanceNormForward<T, W>& call) {
  const auto& [norm, input, scale, bias, output] = call;
  parts::require_valid(norm, input, scale, bias, output);
  if (norm.elements() == 0) return;
  const parts::Geometry geometry(norm);
  std::vector<parts::Normaliser<T>> records(geometry.planes());
  const parts::MomentPass<T> moments{input};
  parts::sum_planes(geometry, moments,
                    parts::ForwardFinisher<T>{moments, parts::Weights::of(scale, bias), norm.epsilon, records.data()});
  parts::map_planes(geometry, parts::NormalisePass<T>{input, output, records.data(), norm.negative_slope});
}

template <class T, class W>
void instance_norm_on_host(const InstanceNormBackward<T, W>& call) {
  const auto& [norm, input, scale, bias, grad_output, grad_input, grad_scale, grad_bias] = call;
  parts::require_valid(norm, input, scale, bias, grad_output);
  const parts::Geometry geometry(norm);
  const parts::Weights weights = parts::Weights::of(scale, bias);
  std::vector<parts::GradientPlane> records(geometry.planes());
  if (norm.elements() != 0) {
    const parts::MomentPass<T> moments{input};
    const parts::GradientPass<T> pass{input, grad_output, grad_input, records.data(), norm.negative_slope};
    parts::sum_planes(geometry, moments, parts::StatisticsFinisher<T>{moments, weights, norm.epsilon, records.data()});
    parts::sum_planes(geometry, pass, pass);
    if (grad_input != nullptr) parts::map_planes(geometry, pass);
  }
  const parts::WeightGradients sums{geometry, weights, records.data(), grad_scale, grad_bias};
  for (std::size_t channel = 0; channel < norm.channels; ++channel) sums.write(channel);
}

template void instance_norm_on_host(const InstanceNormForward<HalfBits, HalfBits>&);
template void instance_norm_on_host(const InstanceNormForward<Bfloat16Bits, Bfloat16Bits>&);
template void instance_norm_on_host(const InstanceNormForward<HalfBits, float>&);
template void instance_norm_on_host(const InstanceNormForward<Bfloat16Bits, float>&);
template void instance_norm_on_host(const InstanceNormForward<float, HalfBits>&);
template void instance_norm_on_host(const InstanceNormForward<float, Bfloat16Bits>&);
template void instance_norm_on_host(const InstanceNormForward<float, float>&);
template void instance_norm_on_host(const InstanceNormBackward<HalfBits, HalfBits>&);
template void instance_norm_on_host(const InstanceNormBackward<Bfloat16Bits, Bfloat16Bits>&);
template void instance_norm_on_host(const InstanceNormBackward<HalfBits, float>&);
template void instance_norm_on_host(const InstanceNormBackward<Bfloat16Bits, float>&);
template void instance_norm_on_host(const InstanceNormBackward<float, HalfBits>&);
template void instance_norm_on_host(const InstanceNormBackward<float, Bfloat16Bits>&);
template void instance_norm_on_host(const InstanceNormBackward<float, float>&);

}  // namespace halfcheck
