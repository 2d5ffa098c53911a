#pragma once

#include "verify/tensor/formula/ball.hpp"

// Sums and maxima of balls. The terms may be taken in parts, and the parts merged.
namespace halfcheck::verify::formula {

struct BallSum {
  double terms = 0;
  double value = 0;
  double radius = 0;
  double magnitude = 0;
  double zeros = 0;  ///< The terms whose value is zero, and their radii.
  double radius_of_zeros = 0;
  bool has_nan = false;
  bool is_open = false;

  HALFCHECK_HOST_DEVICE void add(Ball term) {
    ++terms;
    value += term.value;
    if (term.is_ordinary()) [[likely]] {
      radius += term.radius;
      magnitude += term.reach();
      zeros += term.value == 0 ? 1 : 0;
      radius_of_zeros += term.value == 0 ? term.radius : 0;
    } else {
      has_nan = has_nan || term.is_certain_nan();
      is_open = is_open || term.radius != 0 || std::isfinite(term.value);
    }
  }

  HALFCHECK_HOST_DEVICE void merge(const BallSum& other) {
    *this = {terms + other.terms,         value + other.value,     radius + other.radius,
             magnitude + other.magnitude, zeros + other.zeros,     radius_of_zeros + other.radius_of_zeros,
             has_nan || other.has_nan,    is_open || other.is_open};
  }

  /// No term passes through more than `depth` additions.
  HALFCHECK_HOST_DEVICE Ball total(std::uint64_t depth) const {
    if (has_nan) return {NAN, 0};
    const auto error_at = [&](double additions) {
      const double first_order = (std::min(static_cast<double>(depth), additions) + 4) * unit;
      return first_order < 0.5 ? magnitude * first_order / (1 - first_order) : HUGE_VAL;
    };
    // An addition errs by no more than its smaller operand. The 256 leave room for a running mean or a rescaled sum.
    const double error =
        std::min(error_at(terms), error_at(terms - zeros + 256) + radius_of_zeros * std::exp2(2 * terms * unit + 1));
    if (is_open || std::isnan(value) || magnitude + error > FLT_MAX) return Ball::unknown(value);
    return {value, std::isinf(value) || magnitude == 0 ? 0 : (radius + error + terms * flush) * margin};
  }

  HALFCHECK_HOST_DEVICE Ball of_integers() const { return is_open ? Ball::unknown(value) : Ball{value, radius}; }
};

/// A sum that rounds after each term, whose parts cannot be merged.
struct RoundedSum {
  Type type;
  Ball sum{};

  HALFCHECK_HOST_DEVICE void add(Ball term) {
    // The sum of two exact numbers is rounded once, so a tie goes one way.
    const bool is_exact = sum.radius == 0 && term.radius == 0 && sum.is_ordinary() && term.is_ordinary();
    sum = surely_rounded(is_exact ? Ball{sum.value + term.value, 0} : step_of(Step::add, sum, term), type);
  }
  HALFCHECK_HOST_DEVICE Ball total() const { return sum; }
};

/// The terms of one row, so far.
class Reduction {
 public:
  Reduction(const Node& node, std::uint64_t depth) : step_(node.step), is_whole_(node.is_whole), depth_(depth) {}

  HALFCHECK_HOST_DEVICE void add(Ball ball) {
    if (step_ != Step::greatest) return sum_.add(ball);
    top_ = sum_.terms == 0 ? ball : step_of(Step::maximum, top_, ball);
    ++sum_.terms;
  }

  HALFCHECK_HOST_DEVICE void merge(const Reduction& other) {
    if (other.sum_.terms != 0) step_ == Step::greatest ? add(other.top_) : sum_.merge(other.sum_);
  }

  HALFCHECK_HOST_DEVICE Ball total() const {
    if (step_ == Step::greatest) return top_;
    const Ball sum = is_whole_ ? sum_.of_integers() : sum_.total(depth_);
    return step_ == Step::mean ? step_of(Step::divide, sum, {sum_.terms, 0}) : sum;
  }

 private:
  Step step_;
  bool is_whole_;
  std::uint64_t depth_;
  BallSum sum_;
  Ball top_;
};

}  // namespace halfcheck::verify::formula
