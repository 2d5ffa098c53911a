#pragma once

#include <algorithm>
#include <cmath>
#include <optional>

#include "verify/operations/instance_norm/problem.hpp"
#include "verify/tensor/values.hpp"

// The value and the error bound of every element of one plane. docs/instance-norm.md derives each term.
namespace halfcheck::verify::instance_norm {

inline constexpr double unit_roundoff = 0x1p-24;
inline constexpr double underflow = 0x1p-149;

/// What a result must be before it is rounded to its type.
struct Expected {
  double value;
  double error;

  static constexpr Expected nan() { return {NAN, 0}; }
  static constexpr Expected nan_or_infinity() { return {NAN, HUGE_VAL}; }
  static constexpr Expected anything(double value) { return {value, HUGE_VAL}; }
  bool admits_anything() const { return std::isfinite(value) && !std::isfinite(error); }

  /// How far the value lies from the nearest real that rounds to `got`.
  double gap_to(const Cell& got) const {
    const double gap = std::max(got.low - value, value - got.high);
    return gap <= 0 ? 0 : gap;
  }
  /// The share of the bound that is needed to explain `got`. Up to 1 is right.
  double share(const Cell& got) const {
    if (std::isfinite(value) && std::isfinite(error)) [[likely]] {
      const double gap = gap_to(got);
      if (std::isnan(gap)) return HUGE_VAL;
      return gap == 0 ? 0 : gap / error;
    }
    const bool fits_infinity = std::isinf(got.value) && (error != 0 || got.value == value);
    return admits_anything() || std::isnan(got.value) || fits_infinity ? 0 : HUGE_VAL;
  }
};

/// The mean is pivot + offset, kept apart so that a small spread about a large mean loses nothing.
struct Moments {
  double pivot = 0;
  double offset = 0;
  double variance = 0;        ///< NaN if an input is not finite.
  double mean_magnitude = 0;  ///< Of x.
  double mean_deviation = 0;  ///< The mean magnitude of x - mean.
};

/// A contract, as it applies to sums of a given length.
struct Allowance {
  Accuracy accuracy;
  std::uint64_t depth;

  static Allowance of(const InstanceNormContract& contract, std::uint64_t terms);
  /// The error of a mean, relative to the mean magnitude of its terms.
  double of_mean() const {
    const double first_order = static_cast<double>(depth + 4) * unit_roundoff;
    return first_order * (1 + first_order);
  }
  double of_underflow() const { return static_cast<double>(depth + 4) * underflow; }
};

/// z = (x - mean) / sqrt(variance + epsilon), whose error is at most shift + |z| * relative.
struct Standardiser {
  Standardiser(const Moments& moments, double epsilon, const Allowance& allowance);

  double z(double x) const { return (x - pivot - offset) * inverse; }
  double error(double z) const { return shift + std::abs(z) * relative; }

  double pivot;
  double offset;
  double inverse = 0;
  double shift = 0;
  double relative = 0;
  bool exact;  ///< Every z is exactly zero.
};

class ForwardPlane {
 public:
  ForwardPlane(const InstanceNorm& norm, const Moments& moments, double scale, double bias, const Allowance& allowance);

  const Standardiser& standardiser() const { return standardiser_; }
  double scale() const { return scale_; }
  double slope() const { return slope_; }
  double activated(double y) const { return y < 0 ? y * slope_ : y; }
  /// What a kernel returns that sees no spread in the plane.
  double flat_output() const { return activated(bias_); }

  Expected before_activation(double x) const {
    const double z = standardiser_.z(x);
    return {scale_ * z + bias_, std::abs(scale_) * standardiser_.error(z) + bias_error_};
  }

  Expected output(double x) const {
    if (by_rule_) return *by_rule_;
    const auto [y, error] = before_activation(x);
    if (slope_ == 1 || y >= error) return {y, error};
    const double gain = y <= -error ? std::abs(slope_) : std::max(1.0, std::abs(slope_));
    return {activated(y), gain * (error + 2 * unit_roundoff * (std::abs(y) + error)) + underflow};
  }

  /// The share of the bound that `got` needs. An activation may also come after a first rounding to `type`.
  double share(const Expected& expected, double x, const Cell& got, Type type) const {
    const double direct = expected.share(got);
    return direct <= 1 || slope_ == 1 ? direct : std::min(direct, share_if_rounded_twice(x, got, type));
  }

  /// The gradient before the activation, held in `type`.
  Expected gradient(double x, double dy, Type type) const {
    return slope_ == 1 ? Expected{dy, 0} : gradient_through_activation(x, dy, type);
  }

 private:
  double share_if_rounded_twice(double x, const Cell& got, Type type) const;
  Expected gradient_through_activation(double x, double dy, Type type) const;

  Standardiser standardiser_;
  double scale_;
  double bias_;
  double slope_;
  double bias_error_;
  std::optional<Expected> by_rule_;  ///< For a plane to which the formula does not apply.
};

/// Means over a plane, of the gradient g, its error e, and the standardised input z.
struct GradientMoments {
  double g = 0;
  double gz = 0;
  double magnitude_g = 0;
  double magnitude_gz = 0;
  double e = 0;
  double magnitude_ez = 0;
};

class BackwardPlane {
 public:
  BackwardPlane(const ForwardPlane& forward, const GradientMoments& moments, const Allowance& allowance, Type type);

  Expected mean_g() const { return mean_g_; }
  Expected mean_gz() const { return mean_gz_; }

  Expected grad_input(double x, double dy) const {
    if (by_rule_) return *by_rule_;
    const Standardiser& standardiser = forward_.standardiser();
    const double z = standardiser.z(x);
    const Expected g = forward_.gradient(x, dy, type_);
    const double projected = g.value - mean_g_.value - z * mean_gz_.value;
    const double roundings = std::abs(g.value) + std::abs(mean_g_.value) + std::abs(z * mean_gz_.value);
    const double error = g.error + mean_g_.error + std::abs(z) * mean_gz_.error +
                         standardiser.error(z) * (std::abs(mean_gz_.value) + mean_gz_.error) +
                         4 * unit_roundoff * roundings;
    const double gain = forward_.scale() * standardiser.inverse;
    return {gain * projected,
            std::abs(gain) * (error + standardiser.relative * (error + std::abs(projected))) + 2 * underflow};
  }

 private:
  ForwardPlane forward_;
  Type type_;
  Expected mean_g_;
  Expected mean_gz_;
  std::optional<Expected> by_rule_;
};

/// The most by which rounding to `type` can move a number of this magnitude.
inline double rounding_error(Type type, double magnitude) {
  if (type == F16::type) return std::max(magnitude, 0x1p-14) * 0x1p-11;
  return std::max(magnitude, 0x1p-126) * (type == BF16::type ? 0x1p-8 : 0x1p-24);
}

}  // namespace halfcheck::verify::instance_norm
