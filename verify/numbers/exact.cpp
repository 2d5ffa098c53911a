#include "verify/numbers/exact.hpp"

#include <algorithm>
#include <bit>

namespace halfcheck::verify::oracle {
namespace {

/// The magnitude of a finite `value` as a whole number of units of 2^`unit`.
Integer round_to_multiple(const Exact& value, int unit, Rounding rounding) {
  if (value.exponent >= unit) return value.magnitude << (value.exponent - unit);
  const int dropped = unit - value.exponent;
  Integer below = value.magnitude >> dropped;
  const Integer remainder = value.magnitude - (below << dropped);
  if (remainder == 0) return below;
  const Integer half = Integer(1) << (dropped - 1);
  bool away = false;
  switch (rounding) {
    case Rounding::nearest_even: away = remainder > half || (remainder == half && bit_test(below, 0)); break;
    case Rounding::nearest_away: away = remainder >= half; break;
    case Rounding::up: away = !value.negative; break;
    case Rounding::down: away = value.negative; break;
    case Rounding::toward_zero: break;
  }
  return away ? below + 1 : below;
}

bool rounds_past_the_largest(bool negative, Rounding rounding) {
  return rounding != Rounding::toward_zero && rounding != (negative ? Rounding::up : Rounding::down);
}

Integer signed_multiple(const Exact& value, int unit) {
  const Integer multiple = value.magnitude << (value.exponent - unit);
  return value.negative ? -multiple : multiple;
}

}  // namespace

Exact decode(Type type, std::uint64_t bits) {
  if (!type.is_floating()) {
    const bool negative = type.is_signed_integer() && bits >= type.top_bit();
    return {.negative = negative, .magnitude = negative ? (Integer(1) << type.bits) - bits : Integer(bits)};
  }
  const Format format = type.format;
  const bool negative = format.is_negative(bits);
  const std::uint64_t fraction = bits & format.fraction_mask();
  const auto field = static_cast<int>((bits & format.magnitude_mask()) >> format.fraction_bits);
  if (!format.is_finite(bits)) return format.is_nan(bits) ? Exact::nan() : Exact::infinity(negative);
  if (field == 0 && !format.is_positive)
    return {.negative = negative, .magnitude = fraction, .exponent = format.min_exponent() - format.fraction_bits};
  return {.negative = negative,
          .magnitude = format.min_normal() + fraction,
          .exponent = field - format.bias() - format.fraction_bits};
}

std::uint64_t round_to_format(const Exact& value, Format format, Rounding rounding) {
  if (value.is_nan()) return format.canonical_nan();
  if (value.is_infinite()) return format.with_sign(value.negative, format.overflow());
  if (value.is_zero()) return format.with_sign(value.negative, 0);
  if (format.is_positive && value.negative) return round_to_format(negate(value), format, rounding);
  if (format.is_positive && binade(value) < format.min_exponent()) return 0;

  int exponent = std::max(binade(value), format.min_exponent());
  auto significand = round_to_multiple(value, exponent - format.fraction_bits, rounding).convert_to<std::uint64_t>();
  if (significand == 2 * format.min_normal()) {
    significand /= 2;
    ++exponent;
  }
  const int field = significand < format.min_normal() ? 0 : exponent + format.bias();
  std::uint64_t magnitude =
      (static_cast<std::uint64_t>(field) << format.fraction_bits) | (significand % format.min_normal());
  if (exponent > format.max_exponent() || magnitude > format.max_finite()) {
    magnitude = rounds_past_the_largest(value.negative, rounding) ? format.overflow() : format.max_finite();
  }
  return format.with_sign(value.negative, magnitude);
}

std::uint64_t round_to_integer(const Exact& value, Type type, Rounding rounding) {
  const Integer modulus = Integer(1) << type.bits;
  const Integer least = type.is_signed_integer() ? -modulus / 2 : Integer(0);
  const Integer magnitude = value.is_infinite() ? modulus : round_to_multiple(value, 0, rounding);
  const Integer saturated = std::clamp<Integer>(value.negative ? -magnitude : magnitude, least, least + modulus - 1);
  return (saturated < 0 ? saturated + modulus : saturated).convert_to<std::uint64_t>();
}

double odd_double(const Exact& value) {
  const bool is_exact =
      round_to_format(value, binary64, Rounding::up) == round_to_format(value, binary64, Rounding::down);
  return std::bit_cast<double>(round_to_format(value, binary64, Rounding::toward_zero) | (is_exact ? 0 : 1));
}

Relation relate(const Exact& a, const Exact& b) {
  if (a.is_nan() || b.is_nan()) return Relation::unordered;
  if (a.is_infinite() && b.is_infinite() && a.negative == b.negative) return Relation::eq;
  if (a.is_infinite()) return a.negative ? Relation::lt : Relation::gt;
  if (b.is_infinite()) return b.negative ? Relation::gt : Relation::lt;
  const int unit = std::min(a.exponent, b.exponent);
  const Integer difference = signed_multiple(a, unit) - signed_multiple(b, unit);
  if (difference == 0) return Relation::eq;
  return difference < 0 ? Relation::lt : Relation::gt;
}

Exact add(const Exact& a, const Exact& b, Rounding rounding) {
  if (a.is_nan() || b.is_nan()) return Exact::nan();
  if (a.is_infinite() && b.is_infinite() && a.negative != b.negative) return Exact::nan();
  if (a.is_infinite()) return a;
  if (b.is_infinite()) return b;
  const int unit = std::min(a.exponent, b.exponent);
  const Integer sum = signed_multiple(a, unit) + signed_multiple(b, unit);
  if (sum == 0) return {.negative = a.negative == b.negative ? a.negative : rounding == Rounding::down};
  return {.negative = sum < 0, .magnitude = abs(sum), .exponent = unit};
}

Exact negate(Exact value) {
  value.negative = !value.negative && !value.is_nan();
  return value;
}

Exact multiply(const Exact& a, const Exact& b) {
  const bool negative = a.negative != b.negative;
  if (a.is_nan() || b.is_nan()) return Exact::nan();
  if (a.is_infinite() || b.is_infinite()) return a.is_zero() || b.is_zero() ? Exact::nan() : Exact::infinity(negative);
  return {.negative = negative, .magnitude = a.magnitude * b.magnitude, .exponent = a.exponent + b.exponent};
}

Exact divide(const Exact& a, const Exact& b) {
  const bool negative = a.negative != b.negative;
  if (a.is_nan() || b.is_nan() || (a.is_zero() && b.is_zero()) || (a.is_infinite() && b.is_infinite())) {
    return Exact::nan();
  }
  if (a.is_infinite() || b.is_zero()) return Exact::infinity(negative);
  if (a.is_zero() || b.is_infinite()) return {.negative = negative};
  const int extra = 128 + static_cast<int>(msb(b.magnitude));
  Integer quotient;
  Integer remainder;
  divide_qr(a.magnitude << extra, b.magnitude, quotient, remainder);
  return {.negative = negative,
          .magnitude = 2 * quotient + (remainder == 0 ? 0 : 1),
          .exponent = a.exponent - b.exponent - extra - 1};
}

Exact square_root(const Exact& value) {
  if (value.is_zero()) return value;
  if (value.is_nan() || value.negative) return Exact::nan();
  if (value.is_infinite()) return value;
  const int extra = value.exponent % 2 == 0 ? 122 : 123;
  const Integer radicand = value.magnitude << extra;
  const Integer root = whole_square_root(radicand);
  return {.magnitude = 2 * root + (root * root == radicand ? 0 : 1), .exponent = (value.exponent - extra) / 2 - 1};
}

Integer whole_square_root(const Integer& value) {
  // From above, Newton's steps fall until they reach the floor. Boost 1.74 finds one bit at a time.
  Integer root = Integer(1) << (msb(value) / 2 + 1);
  for (Integer next = (root + value / root) >> 1; next < root; next = (root + value / root) >> 1) root = next;
  return root;
}

Exact round_to_whole(const Exact& value, Rounding rounding) {
  if (!value.is_finite()) return value;
  return {.negative = value.negative, .magnitude = round_to_multiple(value, 0, rounding)};
}

}  // namespace halfcheck::verify::oracle
