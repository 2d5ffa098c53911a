#include "verify/operations/quantize/reference.hpp"

#include <cmath>

#include "verify/numbers/exact.hpp"
#include "verify/tensor/values.hpp"

namespace halfcheck::verify::quantize {
namespace {

/// How far a few products, quotients and reciprocals in float32 may be off.
constexpr double slack = 0x1p-21;

bool is_power_of_two(double value) { return std::ldexp(1.0, std::ilogb(value)) == value; }

int exponent_by(const Scheme& scheme, double largest) {
  const Format format = scheme.element.format;
  const int below = std::ilogb(largest);
  const double significand = std::ldexp(largest, -below);
  const std::array rises{false, significand > 1, significand >= 2 - spacing_at(format, 1) / 2,
                         std::ldexp(significand, format.max_exponent()) > scheme.largest_element()};
  return below - format.max_exponent() + (rises.at(static_cast<std::size_t>(scheme.rule)) ? 1 : 0);
}

}  // namespace

double fast_quotient(Format format, double dividend, double divisor) {
  const double value = dividend / divisor;
  const double spacing = spacing_at(format, value);
  return std::nearbyint(value / spacing) * spacing;
}

template <Rounding Mode>
double exact_quotient(Format format, double dividend, double divisor) {
  const auto exact = [](double value) { return oracle::decode(F64::type, std::bit_cast<std::uint64_t>(value)); };
  oracle::Exact value = divide(exact(dividend), exact(divisor));
  if (value.is_zero()) return 0;
  const int unit = std::max(binade(value), format.min_exponent()) - format.fraction_bits;
  value.exponent -= unit;
  return std::ldexp(odd_double(round_to_whole(value, Mode)), unit);
}
template double exact_quotient<Rounding::nearest_even>(Format, double, double);
template double exact_quotient<Rounding::nearest_away>(Format, double, double);
template double exact_quotient<Rounding::toward_zero>(Format, double, double);

Allowed right_scales(const Scheme& scheme, double largest, Quotient quotient) {
  const Format format = scheme.scale.format;
  if (format.is_positive) {
    const auto power = [&](double top) {
      return std::max(std::ldexp(1.0, std::clamp(exponent_by(scheme, top), -127, 127)), scheme.least_scale);
    };
    // Only rceil divides, and a quotient just above a power of two may be rounded to it.
    return {power(scheme.rule == ScaleRule::rceil ? largest * (1 - slack) : largest), power(largest)};
  }
  const auto end = [&](double factor) {
    const double least = scheme.least_scale == 0 ? 0 : quotient(format, scheme.least_scale * factor, 1);
    return std::min(std::max(quotient(format, largest * factor, scheme.largest_element() * scheme.global_scale), least),
                    to_double(format, format.max_finite()));
  };
  return {end(1 - slack), end(1 + slack)};
}

Allowed right_elements(const Scheme& scheme, double value, double scale, Quotient quotient) {
  const double divisor = scale * scheme.global_scale;
  // The reciprocal of a power of two is exact, so a tie is then seen to be one.
  const double error = is_power_of_two(divisor) ? 0 : std::abs(value) * slack;
  const double largest = scheme.largest_element();
  const auto end = [&](double dividend) {
    return std::clamp(quotient(scheme.element.format, dividend, divisor), -largest, largest);
  };
  return {end(value - error), end(value + error)};
}

}  // namespace halfcheck::verify::quantize
