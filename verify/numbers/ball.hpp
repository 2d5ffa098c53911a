#pragma once

#include <optional>

#include "verify/numbers/exact.hpp"

// Arithmetic that carries a proof of its own accuracy. Boost's functions on its own floats give no error bound, and
// in Boost 1.74 some lose many bits.
namespace halfcheck::verify::oracle {

/// The most bits after the point that a Ball may have.
inline constexpr int max_precision = 2048;

/// A real number known to lie within `radius` of `centre`, both in units of 2^-`precision`. Every operation widens
/// the radius by all that it can lose. A radius that is infinite or NaN says that nothing is known.
struct Ball {
  Integer centre{};
  double radius = 0;
  int precision = 0;

  /// A finite value.
  static Ball of(const Exact& value, int precision);
  static Ball of(int value, int precision) { return {.centre = Integer(value) << precision, .precision = precision}; }

  /// The first `bits` bits of the number and then a set one, if the whole ball lies strictly between two numbers of
  /// that many bits.
  std::optional<Exact> leading_bits(int bits) const;
};

// Operands have the same precision.
Ball operator-(Ball a);
Ball operator+(Ball a, const Ball& b);
Ball operator-(Ball a, const Ball& b);
Ball operator*(const Ball& a, const Ball& b);
Ball operator/(const Ball& a, const Ball& b);
Ball operator+(const Ball& a, int b);
Ball operator*(Ball a, int b);
Ball operator/(Ball a, int b);

Ball ln2(int precision);
Ball ln10(int precision);
Ball sqrt_of_two_over_pi(int precision);

/// For |x| up to 400.
Ball exp(const Ball& x);
/// For positive x.
Ball log(const Ball& x);
Ball sin(const Ball& x);
Ball cos(const Ball& x);
/// For |x| up to 16.
Ball erf(const Ball& x);
/// The probability that a standard normal variable is below x, for |x| up to 16.
Ball normal_cdf(const Ball& x);

}  // namespace halfcheck::verify::oracle
