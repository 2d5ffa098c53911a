#include "verify/scalar/oracle/definitions.hpp"

#include <array>
#include <bit>
#include <utility>

#include "verify/numbers/exact.hpp"

namespace halfcheck::verify::oracle {
namespace {

using Operands = std::array<Exact, max_operands>;

std::uint64_t flushed(Type type, std::uint64_t bits, const Rules& rules) {
  const bool flush =
      rules.flush_subnormals && type.is_floating() && type.format.classify(bits) == PatternClass::subnormal;
  return flush ? type.format.with_sign(type.format.is_negative(bits), 0) : bits;
}

std::uint64_t encode(const Exact& value, Type type, const Rules& rules) {
  if (type.is_floating()) {
    const Format format = type.format;
    const std::uint64_t bits = round_to_format(value, format, rules.rounding);
    const bool saturates = rules.saturates && !format.is_finite(bits) && !value.is_nan();
    return saturates ? format.with_sign(value.negative, format.max_finite()) : flushed(type, bits, rules);
  }
  if (type.kind == Type::Kind::boolean) return value.is_zero() ? 0 : 1;
  return value.is_nan() ? rules.nan_integer & type.mask() : round_to_integer(value, type, rules.rounding);
}

Expectation expectation_of(Exact result, const Signature& signature, const Rules& rules) {
  const double unrounded = odd_double(result);
  const Type first = signature.operands[0];
  if (rules.via_float && (first == F64::type || !first.is_floating() || signature.arity == 3)) {
    result = decode(F32::type, round_to_format(result, binary32, rules.rounding));
  }
  return {.bits = encode(result, signature.result, rules), .unrounded = unrounded};
}

/// Wraps exact mathematics in the steps that all operations share: decoding, flushing and rounding.
Definition define(std::function<Exact(const Operands&, const Rules&)> mathematics) {
  return [mathematics = std::move(mathematics)](const Signature& signature, Packed packed,
                                                const Rules& rules) -> Expectation {
    Operands operands;
    for (std::size_t k = 0; k < signature.arity; ++k) {
      const Type type = signature.operands.at(k);
      operands.at(k) = decode(type, flushed(type, signature.operand(packed, k), rules));
    }
    return expectation_of(mathematics(operands, rules), signature, rules);
  };
}

Exact truth(bool value) { return Exact::whole(value ? 1 : 0); }

/// Both limits are numbers of every format, so clamping before the rounding is the same as clamping after it.
Exact clamped(const Exact& value, Clamp clamp) {
  if (clamp == Clamp::none || (clamp == Clamp::rectify && value.is_nan())) return value;
  if (value.is_nan() || value.negative) return Exact::whole(0);
  return clamp == Clamp::saturate && relate(value, Exact::whole(1)) == Relation::gt ? Exact::whole(1) : value;
}

}  // namespace

Definition conversion() {
  return define([](const Operands& x, const Rules&) { return x[0]; });
}

Definition comparison(Relation predicate) {
  return define(
      [predicate](const Operands& x, const Rules&) { return truth(includes(predicate, relate(x[0], x[1]))); });
}

Definition extremum(Extremum which) {
  return define([which](const Operands& x, const Rules& rules) {
    const Exact& first = x[0];
    const Exact& second = x[1];
    Relation relation = relate(second, first);
    if (relation == Relation::unordered) {
      if (propagates_nan(which)) return Exact::nan();
      return first.is_nan() && !rules.keep_first ? second : first;
    }
    if (relation == Relation::eq && first.negative != second.negative && !rules.keep_first) {
      relation = second.negative ? Relation::lt : Relation::gt;
    }
    return relation == (takes_greater(which) ? Relation::gt : Relation::lt) ? second : first;
  });
}

Definition is_nan() {
  return define([](const Operands& x, const Rules&) { return truth(x[0].is_nan()); });
}

Definition is_inf() {
  return define([](const Operands& x, const Rules&) { return truth(x[0].is_infinite()); });
}

Definition is_finite() {
  return define([](const Operands& x, const Rules&) { return truth(x[0].is_finite()); });
}

Definition inf_sign() {
  return define([](const Operands& x, const Rules&) {
    if (!x[0].is_infinite()) return Exact::whole(0);
    return Exact::whole(x[0].negative ? -1 : 1);
  });
}

Definition sum(Clamp clamp) {
  return define([=](const Operands& x, const Rules& rules) { return clamped(add(x[0], x[1], rules.rounding), clamp); });
}

Definition difference(Clamp clamp) {
  return define(
      [=](const Operands& x, const Rules& rules) { return clamped(add(x[0], negate(x[1]), rules.rounding), clamp); });
}

Definition product(Clamp clamp) {
  return define([=](const Operands& x, const Rules&) { return clamped(multiply(x[0], x[1]), clamp); });
}

Definition quotient() {
  return define([](const Operands& x, const Rules&) { return divide(x[0], x[1]); });
}

Definition remainder(Remainder kind) {
  return define([kind](const Operands& operands, const Rules&) {
    const Exact& x = operands[0];
    const Exact& y = operands[1];
    if (!x.is_finite() || y.is_nan() || y.is_zero()) return Exact::nan();
    Exact rest = x;
    bool is_odd = false;
    if (y.is_finite()) {
      rest.exponent = std::min(x.exponent, y.exponent);
      Integer whole;
      divide_qr(x.magnitude << (x.exponent - rest.exponent), y.magnitude << (y.exponent - rest.exponent), whole,
                rest.magnitude);
      is_odd = bit_test(whole, 0);
    }
    Exact step = y;
    step.negative = !x.negative;
    const Exact next = add(rest, step, Rounding::nearest_even);
    if (kind == Remainder::floored && rest.is_zero()) return Exact{.negative = y.negative};
    if (kind == Remainder::floored) return x.negative == y.negative ? rest : next;
    const Relation nearer = relate(next, negate(rest));
    const bool steps = nearer == Relation::eq ? is_odd : nearer == (x.negative ? Relation::lt : Relation::gt);
    return kind == Remainder::nearest && steps ? next : rest;
  });
}

Definition fused_multiply_add(Clamp clamp) {
  return define([=](const Operands& x, const Rules& rules) {
    return clamped(add(multiply(x[0], x[1]), x[2], rules.rounding), clamp);
  });
}

Definition increment(int step) {
  return define([=](const Operands& x, const Rules& rules) { return add(x[0], Exact::whole(step), rules.rounding); });
}

Definition complex_multiply_add(ComplexPart part) {
  return [part](const Signature& signature, Packed packed, const Rules& rules) -> Expectation {
    const Type type = signature.result;
    Operands re;
    Operands im;
    for (std::size_t k = 0; k < max_operands; ++k) {
      const std::uint64_t bits = flushed(type, signature.operand(packed, k), rules);
      re.at(k) = decode(type, bits);
      im.at(k) = decode(type, imaginary_in_slice(k, static_cast<std::uint32_t>(bits)));
    }
    const bool real = part == ComplexPart::real;
    const Exact first = add(multiply(re[0], real ? re[1] : im[1]), real ? re[2] : im[2], Rounding::nearest_even);
    const Exact second = add(real ? multiply(negate(im[0]), im[1]) : multiply(im[0], re[1]),
                             decode(type, round_to_format(first, type.format, Rounding::nearest_even)), rules.rounding);
    return expectation_of(second, signature, rules);
  };
}

Definition rounded(std::function<double(Packed)> value_at) {
  return
      [value_at = std::move(value_at)](const Signature& signature, Packed packed, const Rules& rules) -> Expectation {
        Packed input = 0;
        for (std::size_t k = 0; k < signature.arity; ++k) {
          input |= flushed(signature.operands.at(k), signature.operand(packed, k), rules) << signature.shift(k);
        }
        const double value = value_at(input);
        return {.bits = encode(decode(F64::type, std::bit_cast<std::uint64_t>(value)), signature.result, rules),
                .unrounded = value};
      };
}

}  // namespace halfcheck::verify::oracle
