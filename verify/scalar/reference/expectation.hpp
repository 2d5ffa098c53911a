#pragma once

#include <cstdint>

#include "verify/numbers/signature.hpp"
#include "verify/numbers/value.hpp"
#include "verify/scalar/oracle/expectation.hpp"
#include "verify/scalar/reference/rounding.hpp"

// A reference `Op` gives only its mathematics: `Function` (its signature), `name()`, `expect(rules, operands...)`
// and, if it rounds, `unrounded(operands...)`. The rules that are the same for all operations are applied here.
namespace halfcheck::verify::reference {

template <class Op>
using ShapeOf = Shape<typename Op::Function>;
template <class Op>
using ResultOf = typename ShapeOf<Op>::Result;

template <class T>
HALFCHECK_HOST_DEVICE constexpr Register<T> flush_if(bool flush, Register<T> bits) {
  constexpr Type type = T::type;
  if constexpr (type.format.is_positive) {
    return bits;
  } else if constexpr (!type.format.has_negative_zero) {
    return flush && (bits & Fields<T>::magnitude) - 1 < Fields<T>::min_normal - 1 ? 0 : bits;
  } else if constexpr (type.is_floating()) {
    return flush
               ? pick<Register<T>>((bits & Fields<T>::magnitude) < Fields<T>::min_normal, bits & Fields<T>::sign, bits)
               : bits;
  } else {
    return bits;
  }
}

/// A format without infinities cannot tell an overflow from NaN, so its conversions saturate by themselves.
template <class T>
HALFCHECK_HOST_DEVICE constexpr Register<T> saturate_if(bool saturates, Register<T> bits) {
  constexpr Type type = T::type;
  if constexpr (type.is_floating() && type.format.has_infinity) {
    if (saturates && (bits & Fields<T>::magnitude) == Fields<T>::infinity) return bits - 1;
  }
  return bits;
}

/// `Op` under all of `rules`, as a function of its operands.
template <class Op, class Function = typename Op::Function>
struct UnderRules;

template <class Op, class R, class... Operands>
struct UnderRules<Op, R(Operands...)> {
  PreparedRules rules;

  HALFCHECK_HOST_DEVICE constexpr Expected<R> operator()(Register<Operands>... operands) const {
    const Expected<R> kept = Op::expect(rules, flush_if<Operands>(rules.flush_subnormals, operands)...);
    const Register<R> bits = saturate_if<R>(rules.saturates, flush_if<R>(rules.flush_subnormals, kept.bits));
    return {bits, pick(bits == kept.bits, kept.error, 0)};
  }

  /// The slow, complete answer for one case.
  HALFCHECK_HOST_DEVICE Expectation in_full(Packed packed) const {
    return Shape<R(Operands...)>::unpack(packed, InFull{this});
  }

 private:
  struct InFull {
    const UnderRules* self;
    HALFCHECK_HOST_DEVICE Expectation operator()(Register<Operands>... operands) const {
      constexpr Type result = R::type;
      const Expected<R> expected = (*self)(operands...);
      Expectation full{.bits = expected.bits, .error = expected.error};
      if constexpr (requires { &Op::unrounded; }) {
        full.unrounded = Op::unrounded(flush_if<Operands>(self->rules.flush_subnormals, operands)...);
      } else {
        full.unrounded = to_double(result, expected.bits);
      }
      return full;
    }
  };
};

}  // namespace halfcheck::verify::reference
