#pragma once

#include <cfloat>
#include <cmath>
#include <type_traits>

#include "operands.hpp"

// All the arithmetic of instance norm. The host's loops and the kernels only decide the order of the sums.
//
// A sum pass has state(plane) and add(state, x, dy, sums); a finisher turns a plane's sums into a record; a map pass
// has state(plane) and map(state, x, dy). Sums are taken in double, about the plane's first element. So a large mean
// costs no accuracy, a constant plane sums to exactly zero, and no finite float can overflow.
namespace halfcheck::detail::norm {

struct alignas(16) Sums {
  double first;
  double second;

  HALFCHECK_HOST_DEVICE void add(const Sums& other) {
    first += other.first;
    second += other.second;
  }
};

/// The mean is pivot + offset. They are never added: on a nearly constant plane even a double would lose the offset.
struct Statistics {
  double pivot;
  double offset;
  double inverse_deviation;

  HALFCHECK_HOST_DEVICE static Statistics of(double pivot, const Sums& sums, std::size_t size, double epsilon) {
    const auto count = static_cast<double>(size);
    const double offset = sums.first / count;
    const double variance = sums.second / count - offset * offset;
    return {pivot, offset, 1 / sqrt((variance < 0 ? 0 : variance) + epsilon)};  // unlike fmax, this keeps a NaN
  }
  HALFCHECK_HOST_DEVICE double standardise(float x) const { return (x - pivot - offset) * inverse_deviation; }
};

template <class T>
struct MomentPass {
  using Element = T;
  static constexpr bool reads_gradient = false;
  const T* input;

  HALFCHECK_HOST_DEVICE double state(const Plane& plane) const { return widen(input[plane.first]); }
  HALFCHECK_HOST_DEVICE void add(double pivot, float x, float /*dy*/, Sums& sums) const {
    const double deviation = x - pivot;
    sums.add({deviation, deviation * deviation});
  }
};

/// y = (x - high - low) * gain + bias. Float is enough for half tensors; the others need double's range.
template <class T>
struct alignas(16) Normaliser {
  using Real = std::conditional_t<std::is_same_v<T, HalfBits>, float, double>;
  Real high;
  Real low;
  Real gain;
  Real bias;
};

template <class T>
struct ForwardFinisher {
  MomentPass<T> moments;
  Weights weights;
  double epsilon;
  Normaliser<T>* records;

  HALFCHECK_HOST_DEVICE Normaliser<T> record(const Plane& plane, std::size_t size, double pivot,
                                             const Sums& sums) const {
    using Real = typename Normaliser<T>::Real;
    const Statistics statistics = Statistics::of(pivot, sums, size, epsilon);
    // No input is nearer to the mean than `high` is, so the rounding of x - high is small beside x - mean.
    const auto high = static_cast<float>(pivot + statistics.offset);
    double gain = weights.read(weights.scale, plane.channel) * statistics.inverse_deviation;
    // A gain that overflowed in float would turn the exact zeros of a constant plane into NaN.
    if (std::is_same_v<Real, float> && fabs(gain) > FLT_MAX && fabs(gain) <= DBL_MAX) {
      gain = gain < 0 ? -FLT_MAX : FLT_MAX;
    }
    return {high, static_cast<Real>(pivot - high + statistics.offset), static_cast<Real>(gain),
            weights.read(weights.bias, plane.channel)};
  }
  HALFCHECK_HOST_DEVICE void finish(const Plane& plane, std::size_t size, const Sums& sums) const {
    records[plane.index] = record(plane, size, moments.state(plane), sums);
  }
};

template <class T>
struct NormalisePass {
  using Element = T;
  static constexpr bool reads_gradient = false;
  const T* input;
  T* output;
  const Normaliser<T>* records;
  float negative_slope;

  HALFCHECK_HOST_DEVICE Normaliser<T> state(const Plane& plane) const { return records[plane.index]; }
  HALFCHECK_HOST_DEVICE T map(const Normaliser<T>& plane, float x, float /*dy*/) const {
    const auto y = (x - plane.high - plane.low) * plane.gain + plane.bias;
    return narrow_to<T>(static_cast<float>(y < 0 ? y * negative_slope : y));
  }
};

/// With g the gradient before the activation and z the standardised input.
struct GradientPlane {
  Statistics statistics;
  float scale;
  float bias;
  double mean_g;
  double mean_gz;

  HALFCHECK_HOST_DEVICE double gradient(double z, float dy, double negative_slope) const {
    return z * scale + bias > 0 ? dy : dy * negative_slope;
  }
};

template <class T>
struct StatisticsFinisher {
  MomentPass<T> moments;
  Weights weights;
  double epsilon;
  GradientPlane* records;

  HALFCHECK_HOST_DEVICE void finish(const Plane& plane, std::size_t size, const Sums& sums) const {
    records[plane.index] = {Statistics::of(moments.state(plane), sums, size, epsilon),
                            weights.read(weights.scale, plane.channel), weights.read(weights.bias, plane.channel), 0,
                            0};
  }
};

/// A sum pass, its finisher, and the map pass that follows them.
template <class T>
struct GradientPass {
  using Element = T;
  static constexpr bool reads_gradient = true;
  const T* input;
  const T* grad_output;
  T* output;
  GradientPlane* records;
  double negative_slope;

  HALFCHECK_HOST_DEVICE GradientPlane state(const Plane& plane) const { return records[plane.index]; }
  HALFCHECK_HOST_DEVICE void add(const GradientPlane& plane, float x, float dy, Sums& sums) const {
    const double z = plane.statistics.standardise(x);
    const double g = plane.gradient(z, dy, negative_slope);
    sums.add({g, g * z});
  }
  HALFCHECK_HOST_DEVICE void finish(const Plane& plane, std::size_t size, const Sums& sums) const {
    records[plane.index].mean_g = sums.first / static_cast<double>(size);
    records[plane.index].mean_gz = sums.second / static_cast<double>(size);
  }
  HALFCHECK_HOST_DEVICE T map(const GradientPlane& plane, float x, float dy) const {
    const double z = plane.statistics.standardise(x);
    const double projected = plane.gradient(z, dy, negative_slope) - plane.mean_g - z * plane.mean_gz;
    return narrow_to<T>(static_cast<float>(plane.scale * plane.statistics.inverse_deviation * projected));
  }
};

struct WeightGradients {
  Geometry geometry;
  Weights weights;
  const GradientPlane* records;
  void* grad_scale;
  void* grad_bias;

  HALFCHECK_HOST_DEVICE void write(std::size_t channel) const {
    Sums means{};
    for (std::size_t image = 0; image < geometry.images && geometry.size != 0; ++image) {
      const GradientPlane& plane = records[image * geometry.channels + channel];
      means.add({plane.mean_g, plane.mean_gz});
    }
    weights.write(grad_bias, channel, static_cast<float>(means.first * static_cast<double>(geometry.size)));
    weights.write(grad_scale, channel, static_cast<float>(means.second * static_cast<double>(geometry.size)));
  }
};

}  // namespace halfcheck::detail::norm
