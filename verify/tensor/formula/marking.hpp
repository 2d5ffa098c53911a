#pragma once

#include <array>

#include "verify/scalar/tally/verdict.hpp"
#include "verify/tensor/formula/ball.hpp"
#include "verify/tensor/tensor_case.hpp"

// One element of a result against its ball, on the host and on the device.
namespace halfcheck::verify::formula {

/// How many elements of a result are compared with each other, to tell whether a ball is too wide.
inline std::size_t row_length_of(const Node& result) {
  return result.shape.empty() || result.shape.back() < 8 ? std::min<std::size_t>(result.size(), 64)
                                                         : result.shape.back();
}

HALFCHECK_HOST_DEVICE inline double size_in_row(Ball ball) { return ball.is_ordinary() ? std::abs(ball.value) : 0; }

/// Any ball around a result near zero holds zero. That tells nothing only if the ball is wide beside the largest of
/// its row.
HALFCHECK_HOST_DEVICE inline Mark mark_if_inside(Ball ball, double largest, Format format) {
  const bool is_too_wide = ball.has_open_sign() && ball.value != 0 &&
                           ball.radius > std::max(std::max(largest / 16, spacing_at(format, 0)), 0x1p-100);
  return ball.is_unknown() || is_too_wide ? Mark::unjudged : Mark::right;
}

/// The share of the radius that is needed to explain `got`. Up to 1 is right. A zero may have either sign.
[[gnu::always_inline]] HALFCHECK_HOST_DEVICE inline double share_of(Ball ball, const Cell& got, Type type,
                                                                    bool is_gradient) {
  if (ball.is_unknown()) return 0;
  // Which of an infinity and NaN a gradient becomes depends on the form of the derivative.
  if (!std::isfinite(ball.value) && is_gradient) return std::isfinite(got.value) ? HUGE_VAL : 0;
  if (!std::isfinite(ball.value))
    return got.value == ball.value || (std::isnan(got.value) && std::isnan(ball.value)) ? 0 : HUGE_VAL;
  if (ball.radius == 0) return nearest(type, ball.value) == got.value ? 0 : HUGE_VAL;
  const double gap = got.value == 0 ? std::abs(ball.value) - (got.high - got.low)
                                    : std::max(got.low - ball.value, ball.value - got.high);
  if (std::isnan(gap)) return HUGE_VAL;
  return gap <= 0 ? 0 : gap / ball.radius;
}

HALFCHECK_HOST_DEVICE inline Mark mark_of(Ball ball, const Cell& got, double share, Mark if_inside) {
  if (share > 1) return Mark::wrong;
  return std::isnan(ball.value) && std::isnan(got.value) ? Mark::right : if_inside;
}

struct Errors {
  double absolute = 0;
  double ulps = 0;
  double share = 0;
  std::uint64_t pinned = 0;
  std::uint64_t not_finite = 0;
  std::array<std::uint64_t, histogram_bins> misrounded{};

  /// `bins` is `misrounded`, or stands in for it.
  template <class Bins>
  [[gnu::always_inline]] HALFCHECK_HOST_DEVICE void add(Format format, Ball ball, double got, double used, Mark mark,
                                                        Bins& bins) {
    const double spacing = spacing_at(format, ball.value);
    const double distance = std::abs(got - ball.value);
    pinned += mark != Mark::unjudged && 2 * ball.radius <= spacing ? 1 : 0;
    if (!std::isfinite(distance) || ball.is_unknown()) {
      not_finite += mark == Mark::wrong && !std::isfinite(got) ? 1 : 0;
      bins.back() += mark == Mark::wrong ? 1 : 0;
      return;
    }
    absolute = std::max(absolute, distance);
    if (distance > ulps * spacing) ulps = distance / spacing;
    if (used == 0) return;
    if (std::isfinite(used)) share = std::max(share, used);
    ++bins[Verdict{.ulp = static_cast<float>(distance / spacing)}.bin()];
  }

  void add_to(Marks& marks) const {
    marks.max_error = std::max(marks.max_error.value_or(0), absolute);
    marks.max_ulp = std::max(marks.max_ulp.value_or(0), ulps);
    marks.max_bound_used = std::max(marks.max_bound_used.value_or(0), share);
    marks.pinned = marks.pinned.value_or(0) + pinned;
    marks.not_finite += not_finite;
    std::vector<std::uint64_t>& histogram = marks.misrounded->histogram;
    std::ranges::transform(histogram, misrounded, histogram.begin(), std::plus{});
  }
};

}  // namespace halfcheck::verify::formula
