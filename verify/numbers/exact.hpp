#pragma once

#include <cstdint>

#include <boost/multiprecision/cpp_int.hpp>

#include "verify/numbers/contract.hpp"
#include "verify/numbers/relation.hpp"
#include "verify/numbers/type.hpp"

// The definition of every result: unbounded integers, and rounding written to be read rather than to be fast.
// It shares no code with the fast references. Boost's own binary floats are not used here, because they have no
// subnormals and, in Boost 1.74, misround some sums.
namespace halfcheck::verify::oracle {

/// Unbounded, with room for 512 bits before it allocates.
using Integer =
    boost::multiprecision::number<boost::multiprecision::cpp_int_backend<512>, boost::multiprecision::et_off>;

/// NaN, an infinity, or exactly `magnitude` * 2^`exponent`, with a sign.
struct Exact {
  enum class Kind : std::uint8_t { finite, infinity, nan };

  Kind kind = Kind::finite;
  bool negative = false;
  Integer magnitude{};
  int exponent = 0;

  static Exact nan() { return {.kind = Kind::nan}; }
  static Exact infinity(bool negative) { return {.kind = Kind::infinity, .negative = negative}; }
  static Exact whole(int value) { return {.negative = value < 0, .magnitude = abs(Integer(value))}; }

  bool is_nan() const { return kind == Kind::nan; }
  bool is_infinite() const { return kind == Kind::infinity; }
  bool is_finite() const { return kind == Kind::finite; }
  bool is_zero() const { return is_finite() && magnitude == 0; }
};

inline Exact power_of_two(int exponent) { return {.magnitude = 1, .exponent = exponent}; }

/// The exponent of the leading bit of a finite value other than zero.
inline int binade(const Exact& x) { return x.exponent + static_cast<int>(msb(x.magnitude)); }

Exact decode(Type type, std::uint64_t bits);

/// The pattern of `value` rounded to `format`, with IEEE 754's subnormals and overflow. NaN gives the canonical one.
/// A positive format takes the magnitude, and has nothing below its least number.
std::uint64_t round_to_format(const Exact& value, Format format, Rounding rounding);

/// The pattern of `value` rounded to an integer and saturated. `value` must not be NaN.
std::uint64_t round_to_integer(const Exact& value, Type type, Rounding rounding);

/// The value cut to a double, whose last bit is set if that loses anything.
double odd_double(const Exact& value);

/// The one basic relation in which `a` stands to `b`.
Relation relate(const Exact& a, const Exact& b);

/// The exact sum. The rounding mode decides only the sign of a sum that cancels to zero.
Exact add(const Exact& a, const Exact& b, Rounding rounding);

Exact negate(Exact value);
Exact multiply(const Exact& a, const Exact& b);

// These two are exact if they can be. Otherwise they give 128 or 61 bits and then a set bit, which no format here can
// tell from the true value in any rounding mode.
Exact divide(const Exact& a, const Exact& b);
Exact square_root(const Exact& value);

/// The floor of the root of a positive number.
Integer whole_square_root(const Integer& value);

/// The value rounded to a whole number, keeping its sign.
Exact round_to_whole(const Exact& value, Rounding rounding);

}  // namespace halfcheck::verify::oracle
