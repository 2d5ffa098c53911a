// The definition of each unary function. Exact cases and asymptotes are decided by rule, since no precision would
// clear them of a rounding boundary. For all else the precision rises until the leading bits are certain.
#include "verify/scalar/oracle/table.hpp"

#include <algorithm>
#include <bit>
#include <optional>
#include <stdexcept>
#include <string>

#include "verify/numbers/ball.hpp"

namespace halfcheck::verify::oracle {
namespace {

Exact with_sign(Exact value, bool negative) {
  value.negative = negative;
  return value;
}
bool is_at_least(const Exact& x, int limit) { return includes(Relation::ge, relate(x, Exact::whole(limit))); }
bool is_at_most(const Exact& x, int limit) { return includes(Relation::le, relate(x, Exact::whole(limit))); }
bool equals(const Exact& a, const Exact& b) { return relate(a, b) == Relation::eq; }

// What stands for a value on an asymptote. An infinite operand reaches the limit itself. For a finite one, the true
// value is within a relative 2^-48 of `limit`, or above 2^140, or below 2^-180.
Exact approaching(const Exact& x, const Exact& limit, int direction) {
  if (x.is_infinite()) return limit;
  return multiply(limit, {.magnitude = (Integer(1) << 60) + direction, .exponent = -60});
}
Exact huge(const Exact& x) { return x.is_infinite() ? Exact::infinity(false) : power_of_two(500); }
Exact tiny(const Exact& x, bool negative) {
  return with_sign(x.is_infinite() ? Exact::whole(0) : power_of_two(-500), negative);
}

std::optional<Exact> algebraic(Unary function, const Exact& x) {
  switch (function) {
    case Unary::identity: return x;
    case Unary::neg: return negate(x);
    case Unary::abs: return with_sign(x, false);
    case Unary::trunc: return round_to_whole(x, Rounding::toward_zero);
    case Unary::floor: return round_to_whole(x, Rounding::down);
    case Unary::ceil: return round_to_whole(x, Rounding::up);
    case Unary::rint: return round_to_whole(x, Rounding::nearest_even);
    case Unary::round: return round_to_whole(x, Rounding::nearest_away);
    case Unary::rcp: return divide(Exact::whole(1), x);
    case Unary::sqrt: return square_root(x);
    // The quotient has over twice the bits that are kept of its root, so no square of such a root lies between it
    // and the true reciprocal.
    case Unary::rsqrt:
      if (x.negative && !x.is_zero()) return Exact::nan();
      return x.is_zero() ? Exact::infinity(x.negative) : square_root(divide(power_of_two(0), x));
    default: return std::nullopt;
  }
}

/// `base` is 2 or 10, or else 0 for e.
std::optional<Exact> power_by_rule(int base, const Exact& x) {
  const int limit = base == 2 ? 256 : (base == 10 ? 64 : 128);
  if (x.is_zero()) return Exact::whole(1);
  if (is_at_least(x, limit)) return huge(x);
  if (is_at_most(x, -limit)) return tiny(x, false);
  if (base == 0 || !equals(x, round_to_whole(x, Rounding::toward_zero))) return std::nullopt;
  const Exact power{.magnitude =
                        pow(Integer(base), round_to_whole(x, Rounding::toward_zero).magnitude.convert_to<unsigned>())};
  return x.negative ? divide(Exact::whole(1), power) : power;
}

std::optional<Exact> logarithm_by_rule(int base, const Exact& x) {
  if (x.is_zero()) return Exact::infinity(true);
  if (x.negative) return Exact::nan();
  if (x.is_infinite()) return x;
  if (equals(x, Exact::whole(1))) return Exact::whole(0);
  if (base == 2 && equals(x, power_of_two(binade(x)))) return Exact::whole(binade(x));
  if (base == 10 && x.exponent + static_cast<int>(lsb(x.magnitude)) > 0) {
    // 10^n is 5^n * 2^n.
    const int n = x.exponent + static_cast<int>(lsb(x.magnitude));
    if (n < 8 && equals(x, {.magnitude = pow(Integer(10), n)})) return Exact::whole(n);
  }
  return std::nullopt;
}

/// For x times a weight that rises from 0 to 1, and is all but there beyond `low` and `high`.
std::optional<Exact> gate_by_rule(const Exact& x, int low, int high) {
  if (x.is_zero()) return x;
  if (is_at_least(x, high)) return approaching(x, x, -1);
  if (is_at_most(x, low)) return tiny(x, true);
  return std::nullopt;
}

/// For an odd function that is all but 1 beyond `limit`.
std::optional<Exact> saturation_by_rule(const Exact& x, int limit) {
  if (x.is_zero()) return x;
  if (is_at_least(x, limit) || is_at_most(x, -limit)) return approaching(x, with_sign(Exact::whole(1), x.negative), -1);
  return std::nullopt;
}

std::optional<Exact> by_rule(Unary function, const Exact& x) {
  switch (function) {
    case Unary::exp: return power_by_rule(0, x);
    case Unary::exp2: return power_by_rule(2, x);
    case Unary::exp10: return power_by_rule(10, x);
    case Unary::expm1:
      if (x.is_zero()) return x;
      return is_at_most(x, -40) ? approaching(x, Exact::whole(-1), -1) : power_by_rule(0, x);
    case Unary::log: return logarithm_by_rule(0, x);
    case Unary::log2: return logarithm_by_rule(2, x);
    case Unary::log10: return logarithm_by_rule(10, x);
    case Unary::log1p: return x.is_zero() ? x : logarithm_by_rule(0, add(x, Exact::whole(1), Rounding::nearest_even));
    case Unary::sin:
    case Unary::cos:
      if (x.is_infinite()) return Exact::nan();
      if (x.is_zero()) return function == Unary::sin ? x : Exact::whole(1);
      return std::nullopt;
    case Unary::tanh: return saturation_by_rule(x, 20);
    case Unary::erf: return saturation_by_rule(x, 6);
    case Unary::sigmoid:
      if (x.is_zero()) return power_of_two(-1);
      return is_at_least(x, 40) ? approaching(x, Exact::whole(1), -1) : power_by_rule(0, x);
    case Unary::softplus:
      if (x.is_zero()) return std::nullopt;
      return is_at_least(x, 40) ? approaching(x, x, 1) : power_by_rule(0, x);
    case Unary::silu: return gate_by_rule(x, -136, 40);
    case Unary::gelu: return gate_by_rule(x, -16, 8);
    case Unary::gelu_tanh: return gate_by_rule(x, -12, 8);
    default: return algebraic(function, x);
  }
}

Ball sigmoid(const Ball& x) { return Ball::of(1, x.precision) / (exp(-x) + 1); }

/// The exponent is taken out first, so that a tiny x needs no more precision than any other.
Ball natural_log(const Exact& x, int precision) {
  return log(Ball::of(multiply(x, power_of_two(-binade(x))), precision)) + ln2(precision) * binade(x);
}

Ball enclose(Unary function, const Exact& operand, int precision) {
  const Ball x = Ball::of(operand, precision);
  switch (function) {
    case Unary::exp: return exp(x);
    case Unary::exp2: return exp(x * ln2(precision));
    case Unary::exp10: return exp(x * ln10(precision));
    case Unary::expm1: return exp(x) + -1;
    case Unary::log: return natural_log(operand, precision);
    case Unary::log2: return natural_log(operand, precision) / ln2(precision);
    case Unary::log10: return natural_log(operand, precision) / ln10(precision);
    case Unary::log1p: return log(x + 1);
    case Unary::sin: return sin(x);
    case Unary::cos: return cos(x);
    case Unary::tanh: return sigmoid(x * 2) * 2 + -1;
    case Unary::erf: return erf(x);
    case Unary::sigmoid: return sigmoid(x);
    case Unary::silu: return x * sigmoid(x);
    case Unary::softplus: return log(exp(x) + 1);
    case Unary::gelu: return x * normal_cdf(x);
    // (1 + tanh(u)) / 2 is sigmoid(2u).
    case Unary::gelu_tanh: return x * sigmoid((x + x * x * x * 44715 / 1000000) * sqrt_of_two_over_pi(precision) * 2);
    default: throw std::logic_error("halfcheck's own fault: no series defines " + std::string(name_of(function)));
  }
}

/// Enough for most inputs at the first try. Near zero, what parts a value from a boundary may be the cube of x.
int first_precision(Unary function, const Exact& x) {
  constexpr int ample = 60;
  if (x.is_zero() || function == Unary::log || function == Unary::log2 || function == Unary::log10) return ample;
  const bool periodic = function == Unary::sin || function == Unary::cos;
  return ample + std::max(periodic ? binade(x) : 0, -3 * binade(x));
}

/// The first `Table::kept_bits` bits of an exact value, and then a set one if there are more.
Exact shortened(const Exact& value) {
  if (!value.is_finite() || value.is_zero()) return value;
  const int dropped = static_cast<int>(msb(value.magnitude)) + 1 - Table::kept_bits;
  if (dropped <= static_cast<int>(lsb(value.magnitude))) return value;
  return {.negative = value.negative,
          .magnitude = 2 * (value.magnitude >> dropped) + 1,
          .exponent = value.exponent + dropped - 1};
}

Exact evaluate(Unary function, const Exact& x) {
  if (x.is_nan()) return x;
  if (const std::optional<Exact> ruled = by_rule(function, x)) return shortened(*ruled);
  for (int precision = first_precision(function, x); precision <= max_precision; precision *= 2) {
    if (const auto bits = enclose(function, x, precision).leading_bits(Table::kept_bits)) return *bits;
  }
  throw std::logic_error("halfcheck's own fault: the oracle reached its precision cap in " +
                         std::string(name_of(function)) + " of " + std::to_string(odd_double(x)));
}

}  // namespace

double Table::at(std::uint16_t pattern) const {
  std::call_once(allocated_, [this] { entries_ = std::vector<std::atomic<std::uint64_t>>(std::size_t{1} << 16); });
  std::uint64_t entry = entries_[pattern].load(std::memory_order_relaxed);
  if (entry == 0) {
    entry = ~round_to_format(evaluate(function_, decode(operand_, pattern)), binary64, Rounding::nearest_even);
    entries_[pattern].store(entry, std::memory_order_relaxed);
  }
  return std::bit_cast<double>(~entry);
}

}  // namespace halfcheck::verify::oracle
