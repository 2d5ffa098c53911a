#include "verify/oracle/definitions.hpp"

#include <array>

#include "verify/oracle/exact.hpp"

namespace halfcheck::verify::oracle {
namespace {

using Operands = std::array<Exact, max_operands>;

std::uint64_t flushed(Type type, std::uint64_t bits, const Rules& rules) {
  const bool flush =
      rules.flush_subnormals && type.is_floating() && type.format.classify(bits) == PatternClass::subnormal;
  return flush ? bits & type.format.sign_mask() : bits;
}

std::uint64_t encode(const Exact& value, Type type, const Rules& rules) {
  if (type.is_floating()) return flushed(type, round_to_format(value, type.format, rules.rounding), rules);
  if (type.kind == Type::Kind::boolean) return value.is_zero() ? 0 : 1;
  return value.is_nan() ? rules.nan_integer & type.mask() : round_to_integer(value, type, rules.rounding);
}

/// Wraps exact mathematics in the steps that all operations share: decoding, flushing and rounding.
template <class Mathematics>
Definition define(Mathematics mathematics) {
  return [mathematics](const Signature& signature, Packed packed, const Rules& rules) -> Expectation {
    Operands operands;
    for (std::size_t k = 0; k < signature.arity; ++k) {
      const Type type = signature.operands.at(k);
      operands.at(k) = decode(type, flushed(type, signature.operand(packed, k), rules));
    }
    Exact result = mathematics(operands, rules);
    const double unrounded = nearest_double(result);
    if (rules.via_float && signature.operands[0] == F64::type) {
      result = decode(F32::type, round_to_format(result, binary32, rules.rounding));
    }
    return {.bits = encode(result, signature.result, rules), .unrounded = unrounded};
  };
}

Exact truth(bool value) { return Exact::whole(value ? 1 : 0); }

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

Definition sum() {
  return define([](const Operands& x, const Rules& rules) { return add(x[0], x[1], rules.rounding); });
}

}  // namespace halfcheck::verify::oracle
