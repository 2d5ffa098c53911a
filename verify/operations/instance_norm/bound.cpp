#include "verify/operations/instance_norm/bound.hpp"

#include <bit>

namespace halfcheck::verify::instance_norm {
namespace {

/// A ReLU may drop a non-finite term or multiply it by zero, so that correct kernels do not even agree that the
/// result is not finite.
Expected after_non_finite_term(double slope) {
  return slope == 0 ? Expected::anything(0) : Expected::nan_or_infinity();
}

}  // namespace

Allowance Allowance::of(const InstanceNormContract& contract, std::uint64_t terms) {
  const auto tree = static_cast<std::uint64_t>(std::bit_width(terms - 1));
  return {contract.accuracy, std::min(contract.sum_depth.value_or(tree), terms)};
}

Standardiser::Standardiser(const Moments& moments, double epsilon, const Allowance& allowance)
    : pivot(moments.pivot),
      offset(moments.offset),
      exact(allowance.accuracy == Accuracy::tight && moments.variance == 0) {
  const double variance = moments.variance;
  const double deviation = std::sqrt(variance + epsilon);
  const double magnitude = allowance.accuracy == Accuracy::tight ? moments.mean_deviation : moments.mean_magnitude;
  const double least_error = exact ? 0 : allowance.of_underflow();
  const double mean_error = allowance.of_mean() * magnitude + least_error;
  const double variance_error = allowance.of_mean() * variance + 2 * mean_error * std::sqrt(variance) + least_error;
  // Not a first-order estimate: the error of the variance can be as large as the variance.
  const double growth = deviation / std::sqrt(std::max(variance - variance_error, 0.0) + epsilon);
  const double shrinkage = deviation / std::sqrt(variance + variance_error + mean_error * mean_error + epsilon);
  inverse = 1 / deviation;
  relative = std::max(growth - 1, 1 - shrinkage) + 10 * unit_roundoff * growth;
  shift = mean_error * inverse * growth * (1 + 10 * unit_roundoff);
}

ForwardPlane::ForwardPlane(const InstanceNorm& norm, const Moments& moments, double scale, double bias,
                           const Allowance& allowance)
    : standardiser_(moments, norm.epsilon, allowance),
      scale_(scale),
      bias_(bias),
      slope_(norm.negative_slope),
      bias_error_(standardiser_.exact ? 0 : 4 * unit_roundoff * std::abs(bias) + 2 * underflow) {
  if (std::isnan(moments.variance)) {
    by_rule_ = Expected::nan();
  } else if (std::isinf(standardiser_.inverse)) {
    by_rule_ = Expected::anything(0);  // 0 / 0: a constant plane, and no epsilon
  } else if (std::isfinite(scale) && std::isinf(bias) && slope_ != 0) {
    by_rule_ = Expected{activated(bias), 0};
  } else if (!std::isfinite(scale) || !std::isfinite(bias)) {
    by_rule_ = after_non_finite_term(slope_);
  }
}

double ForwardPlane::share_if_rounded_twice(double x, const Cell& got, Type type) const {
  if (by_rule_) return HUGE_VAL;
  const auto [y, error] = before_activation(x);
  const double low = nearest(type, y - error);
  const double high = std::min(nearest(type, y + error), 0.0);
  if (!std::isfinite(low) || low >= 0) return HUGE_VAL;
  const double reach = std::abs(slope_) * ((high - low) / 2 - 2 * unit_roundoff * low);
  return Expected{slope_ * (low + high) / 2, reach + underflow}.share(got);
}

Expected ForwardPlane::gradient_through_activation(double x, double dy, Type type) const {
  const auto [y, error] = before_activation(x);
  // The side of the kink may be read from a stored output, in which a tiny positive number has become zero.
  if (y > error + rounding_error(type, 0)) return {dy, 0};
  const double leaked = slope_ * dy;
  const double stored = slope_ == 0 ? 0 : rounding_error(type, std::abs(leaked)) + 2 * unit_roundoff * std::abs(leaked);
  if (y < -error) return {leaked, stored};
  return {y > 0 ? dy : leaked, std::abs(dy - leaked) + stored};
}

BackwardPlane::BackwardPlane(const ForwardPlane& forward, const GradientMoments& moments, const Allowance& allowance,
                             Type type)
    : forward_(forward), type_(type), mean_g_(), mean_gz_() {
  const Standardiser& standardiser = forward.standardiser();
  const double largest_g = moments.magnitude_g + moments.e;
  const double largest_gz = moments.magnitude_gz + moments.magnitude_ez;
  const double from_z = standardiser.shift * largest_g + standardiser.relative * largest_gz;
  mean_g_ = {moments.g, moments.e + allowance.of_mean() * largest_g + allowance.of_underflow()};
  mean_gz_ = {moments.gz,
              moments.magnitude_ez + from_z + allowance.of_mean() * (largest_gz + from_z) + allowance.of_underflow()};

  const bool finite_gradients = std::isfinite(moments.g);
  if (!finite_gradients) mean_g_ = after_non_finite_term(forward.slope());
  if (std::isinf(standardiser.inverse)) {
    by_rule_ = mean_gz_ = Expected::anything(0);
  } else if (std::isnan(standardiser.inverse)) {
    by_rule_ = mean_gz_ = Expected::nan();
  } else if (!finite_gradients) {
    by_rule_ = mean_gz_ = mean_g_;
  } else if (!std::isfinite(forward.scale())) {
    by_rule_ = after_non_finite_term(forward.slope());
  }
}

}  // namespace halfcheck::verify::instance_norm
