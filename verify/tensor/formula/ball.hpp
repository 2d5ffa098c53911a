#pragma once

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cmath>

#include "verify/tensor/formula/functions.hpp"
#include "verify/tensor/values.hpp"

// The steps of a formula on balls. docs/formulas.md derives each radius.
namespace halfcheck::verify::formula {

inline constexpr double unit = 0x1p-24;
/// What is lost below float32's normal range, where a kernel may flush.
inline constexpr double flush = 0x1p-126;
/// It covers the roundings made here, in double.
inline constexpr double margin = 1 + 0x1p-20;

/// A step's real value, and how far from it any float32 evaluation may be. An infinity or a NaN with no radius is
/// certain. A finite ball that reaches past float32's range may also have become an infinity.
struct alignas(16) Ball {
  double value = 0;
  double radius = 0;

  HALFCHECK_HOST_DEVICE static constexpr Ball unknown(double value) { return {value, HUGE_VAL}; }
  HALFCHECK_HOST_DEVICE static Ball between(double value, double one_end, double other_end) {
    return {value, std::max(std::abs(one_end - value), std::abs(other_end - value)) * margin};
  }

  HALFCHECK_HOST_DEVICE double low() const { return value - radius; }
  HALFCHECK_HOST_DEVICE double high() const { return value + radius; }
  HALFCHECK_HOST_DEVICE double reach() const { return std::abs(value) + radius; }
  HALFCHECK_HOST_DEVICE bool is_unknown() const { return !(radius < HUGE_VAL); }
  HALFCHECK_HOST_DEVICE bool is_ordinary() const { return reach() <= FLT_MAX; }
  HALFCHECK_HOST_DEVICE bool is_certain_nan() const { return std::isnan(value) && radius == 0; }
  HALFCHECK_HOST_DEVICE bool may_overflow() const { return !is_ordinary() && std::isfinite(reach()); }
  HALFCHECK_HOST_DEVICE bool has_open_sign() const { return radius != 0 && radius >= std::abs(value); }
};

/// The ball that covers both, about the value of the first.
HALFCHECK_HOST_DEVICE inline Ball either(Ball kept, Ball other) {
  if (kept.radius == 0 && other.radius == 0 &&
      (kept.value == other.value || (kept.is_certain_nan() && other.is_certain_nan())))
    return kept;
  if (!std::isfinite(kept.reach() + other.reach())) return Ball::unknown(kept.value);
  return {kept.value, std::max(kept.radius, std::abs(other.value - kept.value) + other.radius) * margin};
}

/// How far a function's own evaluation in float32 may be off, where its operand and its result are at most this large.
[[gnu::always_inline]] HALFCHECK_HOST_DEVICE inline double own_error(Step step, double operand, double result) {
  switch (step) {
    case Step::exp: return (4 + 2.4 * operand) * unit * result;
    case Step::expm1: return 8 * unit * result;
    case Step::log: return 6 * unit * result + 0x1p-21;
    case Step::sigmoid: return (10 + 2.4 * operand * (result < 0.5 ? 1 : std::exp(-operand / 2))) * unit * result;
    case Step::sqrt:
    case Step::rsqrt: return 4 * unit * result;
    case Step::sin:
    case Step::cos: return 4 * unit * result + 0x1p-21 * std::max(1.0, operand / 3);
    default: return 8 * unit * result;
  }
}

/// A function of one operand that rounds.
[[gnu::always_inline]] HALFCHECK_HOST_DEVICE inline Ball function_of(Step step, Ball a) {
  const auto at = [step](double x) {
    return std::clamp(step == Step::exp ? std::exp(x) : real_step(step, x, x), -1e300, 1e300);
  };
  const bool has_floor = step == Step::sqrt || step == Step::rsqrt || step == Step::log || step == Step::log1p;
  if (const double floor = step == Step::log1p ? -1 : 0; has_floor && a.low() <= floor) {
    const double value = real_step(step, a.value, a.value);
    // The sign of a zero is not followed, and so neither is that of its reciprocal.
    const bool is_certain = a.high() < floor || (a.radius == 0 && step != Step::rsqrt);
    return is_certain ? Ball{value, 0} : Ball::unknown(value);
  }
  Ball result{at(a.value), 0};
  if (step == Step::sin || step == Step::cos) {
    result.radius = std::min(a.radius, 2.0);
  } else if (step == Step::exp && a.radius < 1) {
    result.radius = result.value * a.radius * (1 + a.radius);
  } else if (a.radius != 0) {
    result = Ball::between(result.value, at(a.low()), at(a.high()));
  }
  return {result.value, (result.radius + own_error(step, a.reach(), result.reach()) + flush) * margin};
}

/// On finite balls. A step of one operand ignores `b`.
[[gnu::always_inline]] HALFCHECK_HOST_DEVICE inline Ball finite_step(Step step, Ball a, Ball b) {
  const auto rounded = [](double value, double radius, double units) {
    const double reach = std::abs(value) + radius;
    return Ball{value, (radius + units * unit * reach + (reach == 0 ? 0 : flush)) * margin};
  };
  switch (step) {
    case Step::add: return rounded(a.value + b.value, a.radius + b.radius, 1);
    case Step::subtract: return rounded(a.value - b.value, a.radius + b.radius, 1);
    case Step::multiply:
    case Step::weigh:
      // So near float32's limit, another order of the factors may overflow.
      if (std::max(a.reach(), b.reach()) > 0x1p120 || a.reach() * b.reach() > 0x1p120)
        return Ball::unknown(a.value * b.value);
      [[fallthrough]];
    case Step::scale: return rounded(a.value * b.value, a.reach() * b.radius + std::abs(b.value) * a.radius, 1);
    case Step::divide: {
      const double quotient = a.value / b.value;
      const double least = std::abs(b.value) - b.radius;
      if (least < flush) return Ball::unknown(quotient);
      // The reciprocal of a divisor past 2^126 may be flushed.
      const double flushed = b.reach() > 0x1p126 ? std::abs(quotient) : 0;
      return rounded(quotient, (a.radius + std::abs(quotient) * b.radius) / least + flushed, 4);
    }
    case Step::negate: return {-a.value, a.radius};
    case Step::abs: return {std::abs(a.value), a.radius};
    case Step::floor:
    case Step::rint:
      return Ball::between(real_step(step, a.value, 0.0), real_step(step, a.low(), 0.0),
                           real_step(step, a.high(), 0.0));
    case Step::maximum:
      return Ball::between(std::max(a.value, b.value), std::max(a.low(), b.low()), std::max(a.high(), b.high()));
    case Step::less:
    case Step::equal: {
      const double reach = a.radius + b.radius;
      return {real_step(step, a.value, b.value), reach != 0 && std::abs(a.value - b.value) <= reach ? 1.0 : 0.0};
    }
    case Step::above:
      if (std::abs(a.value - b.value) <= a.radius + b.radius) return {0.5, 0.5};
      return {real_step(step, a.value, b.value), 0};
    default: return function_of(step, a);
  }
}

/// An operand that is infinite for certain, beside an ordinary one or another such.
HALFCHECK_HOST_DEVICE inline Ball infinite_step(Step step, Ball a, Ball b) {
  const double value = real_step(step, a.value, b.value);
  // Right kernels differ on inf - inf and 0 x inf, since some take the limit.
  if (std::isnan(value) || ((is_product(step) || step == Step::divide) && std::isinf(value) &&
                            (a.has_open_sign() || b.has_open_sign() || b.value == 0)))
    return Ball::unknown(value);
  if (step == Step::above && a.value == b.value) return {0.5, 0.5};
  if (step == Step::maximum && std::isfinite(value)) return std::isfinite(a.value) ? a : b;
  return {value, 0};
}

/// Where an operand is unknown, NaN or infinite, or may overflow.
[[gnu::noinline]] HALFCHECK_HOST_DEVICE inline Ball special_step(Step step, Ball a, Ball b) {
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

[[gnu::always_inline]] HALFCHECK_HOST_DEVICE inline Ball step_of(Step step, Ball a, Ball b) {
  if (!a.is_ordinary() || !b.is_ordinary()) [[unlikely]]
    return special_step(step, a, b);
  return finite_step(step, a, b);
}

/// The square root of what is never negative, such as a sum of squares.
HALFCHECK_HOST_DEVICE inline Ball root_of_square(Ball a) {
  if (!a.is_ordinary() || a.low() > 0) return step_of(Step::sqrt, a, {});
  return Ball::between(std::sqrt(a.value), 0, function_of(Step::sqrt, {a.high(), 0}).high());
}

/// Integers are not rounded. They have a radius only where a comparison is undecided.
HALFCHECK_HOST_DEVICE inline Ball whole_step(Step step, Ball a, Ball b) {
  const double value = real_step(step, a.value, b.value);
  if (a.is_unknown() || b.is_unknown()) return Ball::unknown(value);
  return {value, step == Step::add || step == Step::subtract ? a.radius + b.radius
                                                             : a.reach() * b.radius + std::abs(b.value) * a.radius};
}

/// Arithmetic on exact numbers whose result float32 holds. A reciprocal is exact only of a power of two.
HALFCHECK_HOST_DEVICE inline Ball exact_if_possible(Step step, Ball a, Ball b) {
  const Ball found = step_of(step, a, b);
  const auto fits = [](double value) { return value == static_cast<float>(value); };
  const bool is_sum = step == Step::add || step == Step::subtract;
  const bool is_exact = a.radius == 0 && b.radius == 0 && fits(a.value) && fits(b.value) && fits(found.value) &&
                        found.is_ordinary() && (found.value == 0 || std::abs(found.value) >= flush) &&
                        (step != Step::divide || std::bit_cast<std::uint64_t>(b.value) << 12 == 0) &&
                        // A double may have lost the smaller term.
                        (!is_sum || (found.value != a.value && found.value != real_step(step, 0.0, b.value)) ||
                         a.value == 0 || b.value == 0);
  return is_exact ? Ball{found.value, 0} : found;
}

HALFCHECK_HOST_DEVICE inline Ball selected(Ball condition, Ball chosen, Ball other) {
  const bool is_true = condition.value != 0;
  const Ball taken = is_true ? chosen : other;
  return condition.has_open_sign() || condition.is_unknown() ? either(taken, is_true ? other : chosen) : taken;
}

/// With or without a rounding to `type`.
HALFCHECK_HOST_DEVICE inline Ball maybe_rounded(Ball ball, Type type) {
  if (!std::isfinite(ball.reach())) return ball;
  const double low = nearest(type, ball.low());
  const double high = nearest(type, ball.high());
  return Ball::between(ball.value, std::min(ball.low(), low), std::max(ball.high(), high));
}

/// The same, where it is the value times some factor of 1 or more that is rounded.
HALFCHECK_HOST_DEVICE inline Ball maybe_rounded_at_any_scale(Ball ball, Type type) {
  if (!std::isfinite(ball.reach()) || ball.reach() == 0) return ball;
  if (std::isinf(nearest(type, ball.reach()))) return Ball::unknown(ball.value);
  const double error = std::max(ball.reach() * spacing_at(type.format, 1), spacing_at(type.format, 0)) / 2;
  return {ball.value, (ball.radius + error + flush) * margin};
}

/// With a rounding to fp8, fp6 or fp4, which is too coarse to be left out.
HALFCHECK_HOST_DEVICE inline Ball rounded_to_small(Ball ball, Format format, bool saturates) {
  if (ball.is_unknown() || std::isnan(ball.value)) return format.has_nan ? ball : Ball::unknown(ball.value);
  const double largest = to_double(format, format.max_finite());
  const auto rounded = [&](double value) {
    const double spacing = spacing_at(format, std::min(std::abs(value), largest));
    const double found = std::rint(value / spacing) * spacing;
    if (std::abs(found) <= largest) return found;
    return std::copysign(saturates || !format.has_nan ? largest : HUGE_VAL, value);
  };
  const double low = rounded(ball.low());
  const double high = rounded(ball.high());
  if (low == high) return {std::isinf(low) && !format.has_infinity ? NAN : low, 0};
  return std::isfinite(high - low) ? Ball{(low + high) / 2, (high - low) / 2} : Ball::unknown(ball.value);
}

/// With a rounding to `type`.
HALFCHECK_HOST_DEVICE inline Ball surely_rounded(Ball ball, Type type) {
  if (!std::isfinite(ball.reach())) return ball;
  const double low = nearest(type, ball.low());
  const double high = nearest(type, ball.high());
  if (low == high) return {low, 0};
  return std::isfinite(high - low) ? Ball{(low + high) / 2, (high - low) / 2} : Ball::unknown(ball.value);
}

}  // namespace halfcheck::verify::formula
