#include "verify/scalar/oracle/power.hpp"

#include <cmath>
#include <optional>
#include <stdexcept>

#include "verify/numbers/ball.hpp"
#include "verify/scalar/oracle/table.hpp"

namespace halfcheck::verify::oracle {
namespace {

/// With an odd magnitude.
Exact reduced(const Exact& x) {
  const auto zeros = static_cast<int>(lsb(x.magnitude));
  return {.negative = x.negative, .magnitude = x.magnitude >> zeros, .exponent = x.exponent + zeros};
}

/// x^y if that has so few bits that no ball could part it from a boundary. Both are reduced, and x^y is within 2^±300.
std::optional<Exact> exact_power(Exact x, const Exact& y) {
  for (int roots = -y.exponent; roots > 0; --roots) {
    const Integer root = whole_square_root(x.magnitude);
    if (x.exponent % 2 != 0 || root * root != x.magnitude) return std::nullopt;
    x = {.magnitude = root, .exponent = x.exponent / 2};
  }
  const int times = (y.magnitude << std::max(y.exponent, 0)).convert_to<int>();
  if (x.magnitude == 1) return power_of_two(x.exponent * (y.negative ? -times : times));
  if (y.negative || times > Table::kept_bits) return std::nullopt;
  const Exact product{.magnitude = pow(x.magnitude, times), .exponent = x.exponent * times};
  return msb(product.magnitude) < Table::kept_bits ? std::optional(product) : std::nullopt;
}

/// For finite x > 0 other than 1, and finite y other than 0.
Exact positive_power(const Exact& x, const Exact& y) {
  // An estimate serves the rules, whose limits lie far from where anything changes.
  const double binades = odd_double(y) * std::log2(odd_double(x));
  if (std::abs(binades) > 300) return power_of_two(binades > 0 ? 500 : -500);
  if (std::abs(binades) < 0x1p-50) {
    return add(power_of_two(0),
               binades > 0 ? power_of_two(-Table::kept_bits) : negate(power_of_two(-Table::kept_bits - 1)),
               Rounding::nearest_even);
  }
  if (const std::optional<Exact> exact = exact_power(reduced(x), reduced(y))) return *exact;
  const auto whole = static_cast<int>(binades);
  for (int precision = 96; precision <= max_precision; precision *= 2) {
    const Ball logarithm = log(Ball::of(multiply(x, power_of_two(-binade(x))), precision)) + ln2(precision) * binade(x);
    const Ball scaled = exp(Ball::of(y, precision) * logarithm - ln2(precision) * whole);
    if (const auto bits = scaled.leading_bits(Table::kept_bits)) return multiply(*bits, power_of_two(whole));
  }
  throw std::logic_error("halfcheck's own fault: the oracle reached its precision cap in pow");
}

Exact magnitude_of_power(const Exact& x, const Exact& y) {
  const Relation to_one = relate(x, power_of_two(0));
  if (to_one == Relation::eq) return x;
  if (x.is_zero() || x.is_infinite() || y.is_infinite())
    return (to_one == Relation::gt) != y.negative ? Exact::infinity(false) : Exact::whole(0);
  const Exact value = positive_power(x, y);
  return binade(value) >= 200 || binade(value) < -200 ? power_of_two(binade(value) > 0 ? 500 : -500) : value;
}

}  // namespace

double power(Type type, std::uint64_t base, std::uint64_t exponent) {
  const Exact x = decode(type, base);
  const Exact y = decode(type, exponent);
  if (y.is_zero() || relate(x, power_of_two(0)) == Relation::eq) return 1;
  if (x.is_nan() || y.is_nan()) return NAN;
  const int last_bit = y.is_finite() ? reduced(y).exponent : 1;
  if (x.negative && x.is_finite() && !x.is_zero() && last_bit < 0) return NAN;
  const double magnitude = odd_double(magnitude_of_power(x.negative ? negate(x) : x, y));
  return x.negative && last_bit == 0 ? -magnitude : magnitude;
}

}  // namespace halfcheck::verify::oracle
