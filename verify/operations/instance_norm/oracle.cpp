#include "verify/operations/instance_norm/oracle.hpp"

#include <array>
#include <cmath>
#include <map>

#include <boost/multiprecision/cpp_bin_float.hpp>

#include "verify/numbers/exact.hpp"
#include "verify/numbers/value.hpp"

namespace halfcheck::verify::instance_norm {
namespace {

using oracle::Integer;
// Boost 1.74 misrounds the last bit of some sums in this type. That is over 100 bits below the double we return.
using Real = boost::multiprecision::cpp_bin_float_50;
__extension__ using Wide = __int128;

/// Every half and float is a whole number of units of 2^-149.
constexpr int unit_exponent = -149;

/// significand * 2^shift units.
struct Term {
  std::int64_t significand;
  int shift;

  Term operator*(const Term& other) const { return {significand * other.significand, shift + other.shift}; }
  Integer units() const { return Integer(significand) * (Integer(1) << shift); }
};

/// Nothing for an infinity or a NaN.
std::optional<Term> term_at(const Tensor& tensor, std::size_t index) {
  const Format format = tensor.type().format;
  const std::uint64_t bits = tensor.bits(index);
  if (!format.is_finite(bits)) return std::nullopt;
  const auto field = static_cast<int>((bits & format.magnitude_mask()) >> format.fraction_bits);
  const auto magnitude =
      static_cast<std::int64_t>((bits & format.fraction_mask()) + (field == 0 ? 0 : format.min_normal()));
  return Term{format.is_negative(bits) ? -magnitude : magnitude,
              std::max(field, 1) - format.bias() - format.fraction_bits - unit_exponent};
}

/// An exact sum of terms or of their products. Terms of one exponent are added as machine integers.
class ExactSum {
 public:
  void add(const Term& term) { bins_.at(term.shift) += term.significand; }

  Integer units() const {
    Integer total = 0;
    for (std::size_t shift = 0; shift < bins_.size(); ++shift) {
      if (bins_[shift] == 0) continue;
      const Wide magnitude = bins_[shift] < 0 ? -bins_[shift] : bins_[shift];
      const Integer whole =
          (Integer(static_cast<std::uint64_t>(magnitude >> 64)) << 64) + static_cast<std::uint64_t>(magnitude);
      total += bins_[shift] < 0 ? -(whole << shift) : whole << shift;
    }
    return total;
  }

 private:
  std::array<Wide, 512> bins_{};
};

/// An integer in units to the given power.
Real real_of(const Integer& units, int power) { return ldexp(Real(units), power * unit_exponent); }

class ExactPlane {
 public:
  ExactPlane(const Problem& problem, std::size_t plane) : problem_(&problem), size_(problem.norm.plane_size()) {
    const auto scale = term_at(problem.scale, plane % problem.norm.channels);
    const auto bias = term_at(problem.bias, plane % problem.norm.channels);
    if (!scale || !bias) return;
    scale_ = real_of(scale->units(), 1);
    bias_ = real_of(bias->units(), 1);
    defined_ = sum_inputs(plane) && (!problem.has_backward() || sum_gradients(plane));
  }

  bool is_defined() const { return defined_; }
  const Real& sum_g() const { return sum_g_; }
  const Real& sum_gz() const { return sum_gz_; }

  Real output(std::size_t offset) const {
    const Real y = before_activation(offset);
    return y < 0 ? y * slope() : y;
  }

  Real grad_input(std::size_t offset) const {
    const Real dy = real_of(term_at(problem_->grad_output, offset)->units(), 1);
    const Real g = before_activation(offset) > 0 ? dy : dy * slope();
    return scale_ * (g * size_ - sum_g_ - z(offset) * sum_gz_) / size_times_deviation_;
  }

 private:
  Real slope() const { return static_cast<double>(problem_->norm.negative_slope); }
  Real z(std::size_t offset) const {
    return real_of(term_at(problem_->input, offset)->units() * size_ - sum_x_, 1) / size_times_deviation_;
  }
  Real before_activation(std::size_t offset) const { return scale_ * z(offset) + bias_; }

  bool sum_inputs(std::size_t plane) {
    ExactSum x_sum;
    ExactSum square_sum;
    const std::size_t first = problem_->offset(plane, 0);
    for (std::size_t i = 0; i < size_; ++i) {
      const auto x = term_at(problem_->input, first + i * problem_->stride());
      if (!x) return false;
      x_sum.add(*x);
      square_sum.add(*x * *x);
    }
    sum_x_ = x_sum.units();
    size_times_deviation_ =
        sqrt(real_of(square_sum.units() * size_ - sum_x_ * sum_x_, 2) + Real(problem_->norm.epsilon) * size_ * size_);
    return size_times_deviation_ != 0;
  }

  bool sum_gradients(std::size_t plane) {
    // The activation's two sides are summed apart. They meet at one input, so only one that equals its nearest double
    // needs the slow test.
    const bool is_flat = scale_ == 0;
    const bool rises = scale_ > 0;
    const double kink =
        is_flat ? 0 : static_cast<double>((real_of(sum_x_, 1) - bias_ * size_times_deviation_ / scale_) / size_);
    std::optional<bool> positive_at_kink;
    const auto is_positive = [&](std::size_t offset) {
      const double x = is_flat ? kink : to_double(problem_->input.type(), problem_->input.bits(offset));
      if (x != kink) return (x > kink) == rises;
      if (!positive_at_kink) positive_at_kink = before_activation(offset) > 0;
      return *positive_at_kink;
    };

    std::array<ExactSum, 2> dy_sums;
    std::array<ExactSum, 2> product_sums;
    const std::size_t first = problem_->offset(plane, 0);
    for (std::size_t i = 0; i < size_; ++i) {
      const std::size_t offset = first + i * problem_->stride();
      const auto dy = term_at(problem_->grad_output, offset);
      if (!dy) return false;
      const std::size_t side = problem_->norm.negative_slope == 1 || is_positive(offset) ? 0 : 1;
      dy_sums.at(side).add(*dy);
      product_sums.at(side).add(*dy * *term_at(problem_->input, offset));
    }
    for (std::size_t side = 0; side < 2; ++side) {
      const Real factor = side == 0 ? Real(1) : slope();
      const Integer dy_sum = dy_sums.at(side).units();
      sum_g_ += factor * real_of(dy_sum, 1);
      sum_gz_ += factor * real_of(product_sums.at(side).units() * size_ - dy_sum * sum_x_, 2) / size_times_deviation_;
    }
    return true;
  }

  const Problem* problem_;
  std::size_t size_;
  bool defined_ = false;
  Real scale_;
  Real bias_;
  Integer sum_x_;
  Real size_times_deviation_;
  Real sum_g_ = 0;
  Real sum_gz_ = 0;
};

}  // namespace

struct Oracle::Planes {
  std::map<std::size_t, ExactPlane> seen;
};

Oracle::Oracle(const Problem& problem) : problem_(&problem), planes_(std::make_unique<Planes>()) {}
Oracle::~Oracle() = default;

std::optional<double> Oracle::value(Role role, std::size_t index) {
  const auto exact = [&](std::size_t plane) -> const ExactPlane& {
    return planes_->seen.try_emplace(plane, *problem_, plane).first->second;
  };
  if (!is_per_channel(role)) {
    const ExactPlane& plane = exact(problem_->plane_at(index));
    if (!plane.is_defined()) return std::nullopt;
    return static_cast<double>(role == Role::output ? plane.output(index) : plane.grad_input(index));
  }
  Real total = 0;
  for (std::size_t image = 0; image < problem_->norm.images; ++image) {
    const ExactPlane& plane = exact(image * problem_->norm.channels + index);
    if (!plane.is_defined()) return std::nullopt;
    total += role == Role::grad_scale ? plane.sum_gz() : plane.sum_g();
  }
  return static_cast<double>(total);
}

}  // namespace halfcheck::verify::instance_norm
