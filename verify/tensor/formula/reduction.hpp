#pragma once

#include "verify/tensor/formula/ball.hpp"

// Sums and maxima of balls. The terms may be taken in parts, and the parts merged.
namespace halfcheck::verify::formula {

struct BallSum {
  double terms = 0;
  double value = 0;
  double radius = 0;
  double magnitude = 0;
  bool has_nan = false;
  bool is_open = false;

  HALFCHECK_HOST_DEVICE void add(Ball term) {
    ++terms;
    value += term.value;
    if (term.is_ordinary()) [[likely]] {
      radius += term.radius;
      magnitude += term.reach();
    } else {
      has_nan = has_nan || term.is_certain_nan();
      is_open = is_open || term.radius != 0 || std::isfinite(term.value);
    }
  }

  HALFCHECK_HOST_DEVICE void merge(const BallSum& other) {
    *this = {terms + other.terms,         value + other.value,      radius + other.radius,
             magnitude + other.magnitude, has_nan || other.has_nan, is_open || other.is_open};
  }

  /// No term passes through more than `depth` additions.
  HALFCHECK_HOST_DEVICE Ball total(std::uint64_t depth) const {
    if (has_nan) return {NAN, 0};
    const double first_order = (std::min(static_cast<double>(depth), terms) + 4) * unit;
    const double error = magnitude * first_order / (1 - first_order);
    if (is_open || std::isnan(value) || first_order >= 0.5 || magnitude + error > FLT_MAX) return Ball::unknown(value);
    return {value, std::isinf(value) || magnitude == 0 ? 0 : (radius + error + terms * flush) * margin};
  }

  HALFCHECK_HOST_DEVICE Ball of_integers() const { return is_open ? Ball::unknown(value) : Ball{value, radius}; }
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
