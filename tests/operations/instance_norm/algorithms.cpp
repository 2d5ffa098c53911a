#include "tests/operations/instance_norm/algorithms.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace halfcheck::tests {
namespace {

using verify::F16;
using verify::Type;
using verify::instance_norm::Fault;
using verify::instance_norm::NormCall;

float in_half(float value) { return widen(narrow(value)); }
float held_in(Type type, float value) { return type == F16::type ? in_half(value) : value; }

float flushed(float value) { return std::abs(value) < 0x1p-14F ? value * 0 : value; }

float truncated(float value) {
  HalfBits half = narrow(value);
  if (std::abs(widen(half)) > std::abs(value)) --half.bits;
  return widen(half);
}

float read(Type type, const void* array, std::size_t i) {
  return type == F16::type ? widen(static_cast<const HalfBits*>(array)[i]) : static_cast<const float*>(array)[i];
}

void write(Type type, void* array, std::size_t i, float value) {
  if (type == F16::type) {
    static_cast<HalfBits*>(array)[i] = narrow(value);
  } else {
    static_cast<float*>(array)[i] = value;
  }
}

template <class Term, class Join>
auto reduce(std::size_t count, std::size_t lanes, Term term, Join join) {
  std::vector<decltype(term(0))> parts(lanes == 0 ? count : std::min(lanes, count));
  for (std::size_t i = 0; i < parts.size(); ++i) parts[i] = term(i);
  for (std::size_t i = parts.size(); i < count; ++i) parts[i % parts.size()] = join(parts[i % parts.size()], term(i));
  for (std::size_t left = parts.size(); left > 1; left = (left + 1) / 2) {
    for (std::size_t i = 0; i < left / 2; ++i) parts[i] = join(parts[i], parts[i + (left + 1) / 2]);
  }
  return parts[0];
}

struct Running {
  float count;
  float mean;
  float squares;
};

Running merged(const Running& a, const Running& b) {
  const float count = a.count + b.count;
  const float step = b.mean - a.mean;
  return {count, a.mean + step * (b.count / count), a.squares + b.squares + step * step * (a.count * b.count / count)};
}

class PlaneRun {
 public:
  PlaneRun(const Algorithm& algorithm, const NormCall& call, std::size_t plane)
      : algorithm_(&algorithm), call_(&call), x_(call.norm.plane_size()), size_(static_cast<float>(x_.size())) {
    const InstanceNorm& norm = call.norm;
    const std::size_t channel = plane % norm.channels;
    const bool last = norm.layout == Layout::channels_last;
    first_ = last ? (plane - channel) * x_.size() + channel : plane * x_.size();
    stride_ = last ? norm.channels : 1;
    for (std::size_t i = 0; i < x_.size(); ++i) x_[i] = read(call.type, call.input, first_ + i * stride_);
    if (has(Fault::flushed_inputs)) std::ranges::transform(x_, x_.begin(), flushed);
    // Past the weights lies other memory, for which 3 stands.
    const bool beyond = has(Fault::scale_by_plane) && plane >= norm.channels;
    scale_ = beyond ? 3 : read(call.weights, call.scale, channel);
    bias_ = read(call.weights, call.bias, channel);
    find_inverse(find_mean_and_variance());
  }

  void forward() const {
    for (std::size_t i = 0; i < x_.size(); ++i) {
      const float y = before_activation(i);
      const float slope = has(Fault::other_slope) ? 1 : call_->norm.negative_slope;
      write(call_->type, call_->output, first_ + i * stride_, stored(y < 0 ? y * slope : y));
    }
  }

  /// Returns the plane's shares of the gradients of scale and bias.
  std::pair<float, float> backward() const {
    const float sum_g = sum([&](std::size_t i) { return g(i); });
    const float sum_gz =
        algorithm_->folded
            ? (sum([&](std::size_t i) { return g(i) * x_[i]; }) - mean_ * sum_g) * inverse_
            : sum([&](std::size_t i) { return has(Fault::partial_sums_in_half) ? in_half(g(i) * z(i)) : g(i) * z(i); });
    const float mean_g = has(Fault::gradient_without_mean) ? 0 : sum_g / size_;
    const float mean_gz = has(Fault::gradient_without_variance) ? 0 : sum_gz / size_;
    for (std::size_t i = 0; i < x_.size(); ++i) {
      write(call_->type, call_->grad_input, first_ + i * stride_,
            scale_ * (inverse_ * (g(i) - mean_g - z(i) * mean_gz)));
    }
    return {sum_gz, sum_g};
  }

  float add_gradients_in_half(float total) const {
    for (std::size_t i = 0; i < x_.size(); ++i) total = in_half(total + g(i));
    return total;
  }

 private:
  bool has(Fault fault) const { return algorithm_->fault == fault; }
  float step(float value) const { return has(Fault::half_arithmetic) ? in_half(value) : value; }
  float z(std::size_t i) const { return step(step(x_[i] - mean_ - correction_) * inverse_); }

  float stored(float value) const {
    if (has(Fault::lost_nan) && std::isnan(value)) return 0;
    if (has(Fault::saturated_results) && std::isfinite(value)) return std::clamp(value, -65504.0F, 65504.0F);
    if (has(Fault::flushed_results)) return flushed(in_half(value));
    return has(Fault::truncated_results) ? truncated(value) : value;
  }

  float before_activation(std::size_t i) const {
    const float gain = scale_ * inverse_;
    const float y = algorithm_->folded ? x_[i] * gain + (bias_ - mean_ * gain) : step(z(i) * scale_) + bias_;
    return algorithm_->separate_activation ? held_in(call_->type, y) : y;
  }

  float g(std::size_t i) const {
    const float dy = read(call_->type, call_->grad_output, first_ + i * stride_);
    const float gradient = before_activation(i) > 0 ? dy : dy * call_->norm.negative_slope;
    return algorithm_->separate_activation ? held_in(call_->type, gradient) : gradient;
  }

  template <class Term>
  float sum(Term term) const {
    const std::size_t count = has(Fault::dropped_tail) && x_.size() > 8 ? x_.size() / 8 * 8 : x_.size();
    const float total = reduce(count, algorithm_->lanes, term, [&](float a, float b) {
      return has(Fault::sum_in_half) && algorithm_->lanes == 1 ? in_half(a + b) : a + b;
    });
    return has(Fault::sum_in_half) ? in_half(total) : total;
  }

  float find_mean_and_variance() {
    if (algorithm_->method == Algorithm::Method::welford) {
      const Running all =
          reduce(x_.size(), algorithm_->lanes, [&](std::size_t i) { return Running{1, x_[i], x_[i] * 0}; }, merged);
      mean_ = all.mean;
      return all.squares / size_;
    }
    mean_ = step(sum([&](std::size_t i) { return x_[i]; }) / size_);
    if (has(Fault::mean_in_half)) mean_ = in_half(mean_);
    if (has(Fault::one_pass_variance)) return sum([&](std::size_t i) { return x_[i] * x_[i]; }) / size_ - mean_ * mean_;
    if (algorithm_->method == Algorithm::Method::corrected_two_pass) {
      correction_ = sum([&](std::size_t i) { return x_[i] - mean_; }) / size_;
    }
    const float squares = sum([&](std::size_t i) {
      const float deviation = x_[i] - mean_ - correction_;
      return has(Fault::squares_in_half) ? in_half(deviation * deviation) : deviation * deviation;
    });
    if (has(Fault::padding_in_variance)) return (squares + static_cast<float>(-x_.size() % 32) * mean_ * mean_) / size_;
    return squares / (has(Fault::sample_variance) ? size_ - 1 : size_);
  }

  void find_inverse(float variance) {
    auto epsilon = static_cast<float>(call_->norm.epsilon);
    if (has(Fault::epsilon_in_half)) epsilon = in_half(epsilon);
    if (has(Fault::epsilon_left_out)) epsilon = 0;
    if (has(Fault::variance_in_half)) variance = in_half(variance);
    inverse_ = step(1 / (has(Fault::epsilon_outside_root) ? std::sqrt(variance) + epsilon
                                                          : std::sqrt(step(step(variance) + step(epsilon)))));
  }

  const Algorithm* algorithm_;
  const NormCall* call_;
  std::vector<float> x_;
  float size_;
  std::size_t first_ = 0;
  std::size_t stride_ = 1;
  float scale_ = 0;
  float bias_ = 0;
  float mean_ = 0;
  float correction_ = 0;
  float inverse_ = 0;
};

}  // namespace

void Algorithm::operator()(const NormCall& call) const {
  for (std::size_t channel = 0; channel < call.norm.channels; ++channel) {
    float grad_scale = 0;
    float grad_bias = 0;
    for (std::size_t image = 0; image < call.norm.images; ++image) {
      const PlaneRun run(*this, call, image * call.norm.channels + channel);
      if (call.grad_output == nullptr) {
        run.forward();
        continue;
      }
      const auto [scale_share, bias_share] = run.backward();
      grad_scale += separate_activation ? held_in(call.weights, scale_share) : scale_share;
      grad_bias = fault == Fault::gradient_in_half ? run.add_gradients_in_half(grad_bias) : grad_bias + bias_share;
    }
    if (call.grad_output == nullptr) continue;
    write(call.weights, call.grad_scale, channel, grad_scale);
    write(call.weights, call.grad_bias, channel, grad_bias);
  }
}

}  // namespace halfcheck::tests
