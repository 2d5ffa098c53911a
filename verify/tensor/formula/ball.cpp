#include "verify/tensor/formula/ball.hpp"

namespace halfcheck::verify::formula {
namespace {

/// An operand that is infinite for certain, beside an ordinary one or another such.
Ball infinite_step(Step step, Ball a, Ball b) {
  const double value = real_step(step, a.value, b.value);
  // Right kernels differ on inf - inf and 0 x inf, since some take the limit.
  if (std::isnan(value) || ((is_product(step) || step == Step::divide) && std::isinf(value) &&
                            (a.has_open_sign() || b.has_open_sign() || b.value == 0)))
    return Ball::unknown(value);
  if (step == Step::above && a.value == b.value) return {0.5, 0.5};
  if (step == Step::maximum && std::isfinite(value)) return std::isfinite(a.value) ? a : b;
  return {value, 0};
}

}  // namespace

Ball special_step(Step step, Ball a, Ball b) {
  const double value = real_step(step, a.value, b.value);
  const bool compares = step == Step::less || step == Step::equal;
  if (a.is_certain_nan() || b.is_certain_nan()) {
    const bool may_skip = step == Step::weigh && (a.radius >= std::abs(a.value) || b.radius >= std::abs(b.value) ||
                                                  a.is_unknown() || b.is_unknown());
    return may_skip || step == Step::above ? Ball::unknown(value) : Ball{value, 0};
  }
  if (a.is_unknown() || b.is_unknown()) return compares ? Ball{value, 1} : Ball::unknown(value);
  if (!a.may_overflow() && !b.may_overflow()) return infinite_step(step, a, b);

  // It has overflowed or it has not, and the result must cover both.
  const auto overflowed = [](Ball ball) {
    return ball.may_overflow() ? Ball{std::copysign(HUGE_VAL, ball.value), 0} : ball;
  };
  if ((!a.is_ordinary() && !b.is_ordinary()) || (a.may_overflow() ? a : b).has_open_sign())
    return compares ? Ball{value, 1} : Ball::unknown(value);
  const Ball result = finite_step(step, a, b);
  const Ball other = infinite_step(step, overflowed(a), overflowed(b));
  const bool is_covered = result.may_overflow() && !result.has_open_sign() && other.radius == 0 &&
                          other.value == std::copysign(HUGE_VAL, result.value);
  return is_covered ? result : either(result, other);
}

Ball maybe_rounded(Ball ball, Type type) {
  if (!std::isfinite(ball.reach())) return ball;
  const double low = nearest(type, ball.low());
  const double high = nearest(type, ball.high());
  return Ball::between(ball.value, std::min(ball.low(), low), std::max(ball.high(), high));
}

Ball surely_rounded(Ball ball, Type type) {
  if (!std::isfinite(ball.reach())) return ball;
  const double low = nearest(type, ball.low());
  const double high = nearest(type, ball.high());
  if (low == high) return {low, 0};
  return std::isfinite(high - low) ? Ball{(low + high) / 2, (high - low) / 2} : Ball::unknown(ball.value);
}

}  // namespace halfcheck::verify::formula
