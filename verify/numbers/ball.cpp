#include "verify/numbers/ball.hpp"

#include <cmath>
#include <limits>
#include <numbers>

namespace halfcheck::verify::oracle {
namespace {

/// Covers the rounding of the few double operations that make one radius, in any rounding mode.
constexpr double slack = 1 + 0x1p-30;
/// Covers any term of a radius that underflows.
constexpr double least_radius = 0x1p-30;
constexpr double unknown = std::numeric_limits<double>::infinity();

/// |`integer`| * 2^`exponent`, to a relative 2^-50 unless it underflows.
double size_of(const Integer& integer, int exponent) {
  constexpr int limb_bits = std::numeric_limits<boost::multiprecision::limb_type>::digits;
  static_assert(limb_bits == 64, "two limbs must hold the 53 leading bits");
  const auto* limbs = integer.backend().limbs();
  const int top = static_cast<int>(integer.backend().size()) - 1;
  const double leading =
      static_cast<double>(limbs[top]) + (top > 0 ? static_cast<double>(limbs[top - 1]) * 0x1p-64 : 0);
  return std::ldexp(leading, top * limb_bits + exponent);
}

double size_of(const Ball& x) { return size_of(x.centre, -x.precision); }

/// The radius of a result that had `radius` before its centre was cut to a whole number.
double after_truncation(double radius) { return radius * slack + 1 + least_radius; }

/// x * 2^`exponent`.
Ball scaled(Ball x, int exponent) {
  if (exponent >= 0) {
    x.centre <<= exponent;
  } else {
    x.centre >>= -exponent;
  }
  x.radius = after_truncation(std::ldexp(x.radius, exponent));
  return x;
}

Ball with_precision(const Ball& x, int precision) {
  Ball moved = scaled(x, precision - x.precision);
  moved.precision = precision;
  return moved;
}

struct Divisors {
  int carried;  ///< Divides this power and all later ones.
  int own = 1;  ///< Divides this term alone.
};

/// The sum of power(n) / divisors(n).own, where power(0) = `first` and power(n) = power(n - 1) * `ratio` /
/// divisors(n).carried. The carried divisors must not fall. Once each power is at most half of the one before, all
/// that is left is no more than the last power.
template <class DivisorsOf>
Ball series(const Ball& first, const Ball& ratio, DivisorsOf divisors_of) {
  const double largest_ratio = size_of(ratio) + std::ldexp(ratio.radius, -ratio.precision);
  Ball sum = first;
  Ball power = first;
  for (int n = 1; n < 4 * max_precision; ++n) {
    const Divisors divisors = divisors_of(n);
    power = power * ratio;
    if (divisors.carried != 1) power = std::move(power) / divisors.carried;
    sum = std::move(sum) + (divisors.own == 1 ? power : power / divisors.own);
    const double size = size_of(power.centre, 0);
    if (size <= 1 && largest_ratio * slack <= divisors.carried / 2.0) {
      sum.radius = after_truncation(sum.radius + size + power.radius);
      return sum;
    }
  }
  sum.radius = unknown;
  return sum;
}

/// z + z^3/3 + z^5/5 + ... given z^2, which is atanh(z); given -z^2, it is atan(z).
Ball odd_reciprocal_series(const Ball& z, const Ball& square) {
  return series(z, square, [](int n) { return Divisors{.carried = 1, .own = 2 * n + 1}; });
}

Ball atanh(const Ball& z) { return odd_reciprocal_series(z, z * z); }
Ball atan(const Ball& z) { return odd_reciprocal_series(z, -(z * z)); }

/// For x of at least 1/4, where a root moves no faster than its argument.
Ball sqrt(const Ball& x) {
  return {whole_square_root(x.centre << x.precision), after_truncation(x.radius), x.precision};
}

struct Constants {
  static constexpr int precision = max_precision + 32;
  Ball one = Ball::of(1, precision);
  Ball ln2 = atanh(one / 3) * 2;
  Ball ln10 = ln2 * 3 + atanh(one / 9) * 2;
  Ball half_pi = atan(one / 5) * 8 - atan(one / 239) * 2;  // Machin's formula
  Ball sqrt_of_two_over_pi = sqrt(one / half_pi);
  Ball two_over_sqrt_pi = sqrt(one * 2 / half_pi);
};

const Constants& constants() {
  static const Constants all;
  return all;
}

/// sin(x + `quarter_turns` * pi/2).
Ball turned_sine(const Ball& x, int quarter_turns) {
  if (x.centre < 0) return -turned_sine(-x, (4 - quarter_turns) % 4);
  const Ball half_pi = with_precision(constants().half_pi, x.precision);
  const Integer turns = (x.centre + (half_pi.centre >> 1)) / half_pi.centre;
  const Ball rest = x - Ball{half_pi.centre * turns, half_pi.radius * size_of(turns, 0) * slack, x.precision};
  const int quadrant = ((turns & 3).convert_to<int>() + quarter_turns) % 4;
  const int odd = quadrant % 2 == 0 ? 1 : 0;  // the first power: 1 for a sine, 0 for a cosine
  const Ball value = series(odd == 1 ? rest : Ball::of(1, x.precision), -(rest * rest),
                            [odd](int n) { return Divisors{.carried = (2 * n + odd - 1) * (2 * n + odd)}; });
  return quadrant < 2 ? value : -value;
}

/// The integral of exp(-k t^2) from 0 to x, given k x^2.
Ball gaussian_integral(const Ball& x, const Ball& exponent) {
  return series(x, -exponent, [](int n) { return Divisors{.carried = n, .own = 2 * n + 1}; });
}

}  // namespace

Ball Ball::of(const Exact& value, int precision) {
  const Ball magnitude{.centre = value.magnitude, .precision = precision};
  const Ball placed = scaled(magnitude, value.exponent + precision);
  return value.negative ? -placed : placed;
}

std::optional<Exact> Ball::leading_bits(int bits) const {
  if (!std::isfinite(radius)) return std::nullopt;
  const Integer reach = Integer(1) << (std::ilogb(radius + 1) + 1);  // strictly more than the radius
  const Integer below = abs(centre) - reach;
  if (below <= 0) return std::nullopt;
  const int dropped = static_cast<int>(msb(below)) + 1 - bits;
  if (dropped < 1) return std::nullopt;
  const Integer kept = below >> dropped;
  if (kept != (abs(centre) + reach) >> dropped) return std::nullopt;
  return Exact{.negative = centre < 0, .magnitude = 2 * kept + 1, .exponent = dropped - 1 - precision};
}

Ball operator-(Ball a) {
  a.centre.backend().negate();
  return a;
}

Ball operator+(Ball a, const Ball& b) {
  a.centre += b.centre;
  a.radius = (a.radius + b.radius) * slack;
  return a;
}

Ball operator-(Ball a, const Ball& b) { return std::move(a) + -b; }

Ball operator*(const Ball& a, const Ball& b) {
  const double spread = (size_of(a) + std::ldexp(a.radius, -a.precision)) * b.radius + size_of(b) * a.radius;
  Ball product{a.centre * b.centre, after_truncation(spread), a.precision};
  product.centre >>= a.precision;
  return product;
}

Ball operator/(const Ball& a, const Ball& b) {
  // Wherever it is in its ball, the divisor is at least half of its centre.
  const double least_divisor = size_of(b) / 2;
  if (!(std::ldexp(b.radius, -b.precision) * slack < least_divisor))
    return {.radius = unknown, .precision = a.precision};
  const double spread = (a.radius + size_of(a) / size_of(b) * b.radius) / least_divisor;
  return {(a.centre << a.precision) / b.centre, after_truncation(spread), a.precision};
}

Ball operator+(const Ball& a, int b) { return Ball::of(b, a.precision) + a; }

Ball operator*(Ball a, int b) {
  a.centre *= b;
  a.radius *= std::abs(b) * slack;
  return a;
}

Ball operator/(Ball a, int b) {
  a.centre /= b;
  a.radius = after_truncation(a.radius / std::abs(b));
  return a;
}

Ball ln2(int precision) { return with_precision(constants().ln2, precision); }
Ball ln10(int precision) { return with_precision(constants().ln10, precision); }
Ball sqrt_of_two_over_pi(int precision) { return with_precision(constants().sqrt_of_two_over_pi, precision); }

Ball exp(const Ball& x) {
  const int doublings = static_cast<int>(std::lround(size_of(x) / std::numbers::ln2)) * x.centre.sign();
  const Ball rest = x - ln2(x.precision) * doublings;
  return scaled(series(Ball::of(1, x.precision), rest, [](int n) { return Divisors{.carried = n}; }), doublings);
}

Ball log(const Ball& x) {
  if (x.centre <= 0) return {.radius = unknown, .precision = x.precision};
  const int doublings = std::ilogb(size_of(x) * std::numbers::sqrt2);
  const Ball near_one = scaled(x, -doublings);
  return atanh((near_one + -1) / (near_one + 1)) * 2 + ln2(x.precision) * doublings;
}

Ball sin(const Ball& x) { return turned_sine(x, 0); }
Ball cos(const Ball& x) { return turned_sine(x, 1); }

Ball erf(const Ball& x) {
  return gaussian_integral(x, x * x) * with_precision(constants().two_over_sqrt_pi, x.precision);
}

Ball normal_cdf(const Ball& x) { return (gaussian_integral(x, x * x / 2) * sqrt_of_two_over_pi(x.precision) + 1) / 2; }

}  // namespace halfcheck::verify::oracle
