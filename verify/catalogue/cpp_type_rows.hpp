#pragma once

#include <string>

#include "verify/catalogue/rows.hpp"
#include "verify/scalar/reference/comparison.hpp"
#include "verify/scalar/reference/conversion.hpp"
#include "verify/scalar/reference/derived.hpp"
#include "verify/scalar/reference/tabulated.hpp"

namespace halfcheck::verify {

/// Stands for a half type that this compiler lacks. Its rows are listed, and skipped.
struct MissingType {};

/// The rows of a host type that acts as a built-in floating type does: casts and operators.
template <class F, class Half>
class CppTypeRows {
 public:
  CppTypeRows(Rows& rows, std::string name, const char* source)
      : rows_(&rows), name_(std::move(name)), contract_{.source = source} {}

  template <class Op, class Callable>
  ScalarCheck& add(Callable function, const Contract& contract) {
    if constexpr (std::is_same_v<Half, MissingType>) {
      return add_row<Op>(*rows_, name_, contract, unavailable_subject(Target::cpu, "the compiler has no " + name_));
    } else {
      return add_row(*rows_, Op::name, name_, contract,
                     OnHost<typename Op::Function>().template routine<Half>(function));
    }
  }
  template <class Op, class Callable>
  ScalarCheck& add(Callable function) {
    return add<Op>(function, contract_);
  }

  template <class From, class To>
  ScalarCheck& add_cast() {
    Contract contract = contract_;
    if (!To::type.is_floating()) contract = {{.rounding = Rounding::toward_zero}, contract_.source, false, true};
    return add<reference::Convert<From, To>>([] HALFCHECK_EXPRESSION(static_cast<typename NativeOf<To, Half>::type>(a)),
                                             contract);
  }

  /// Everything but the cast from double, which the caller adds with what it knows about it.
  void add_casts_and_operators() {
    add_cast<F, F32>();
    add_cast<F, F64>();
    add_cast<F32, F>();
    add_integer_casts<I8, U8, I16, U16, I32, U32, I64, U64>();
    add<reference::Convert<F, Bool>>([] HALFCHECK_EXPRESSION(static_cast<bool>(a)));
    add<reference::Compare<F, Relation::eq>>([] HALFCHECK_EXPRESSION(a == b));
    add<reference::Compare<F, Relation::neu>>([] HALFCHECK_EXPRESSION(a != b));
    add<reference::Compare<F, Relation::lt>>([] HALFCHECK_EXPRESSION(a < b));
    add<reference::Compare<F, Relation::le>>([] HALFCHECK_EXPRESSION(a <= b));
    add<reference::Compare<F, Relation::gt>>([] HALFCHECK_EXPRESSION(a > b));
    add<reference::Compare<F, Relation::ge>>([] HALFCHECK_EXPRESSION(a >= b));
    add<reference::Add<F>>([] HALFCHECK_EXPRESSION(static_cast<decltype(a)>(a + b)));
    add<reference::Sub<F>>([] HALFCHECK_EXPRESSION(static_cast<decltype(a)>(a - b)));
    add<reference::Mul<F>>([] HALFCHECK_EXPRESSION(static_cast<decltype(a)>(a * b)));
    add<reference::Div<F>>([] HALFCHECK_EXPRESSION(static_cast<decltype(a)>(a / b)));
    add<reference::Tabulated<F, Unary::neg>>([] HALFCHECK_EXPRESSION(static_cast<decltype(a)>(-a)));
    add<reference::Increment<F, 1>>([] HALFCHECK_EXPRESSION(++a));
    add<reference::Increment<F, -1>>([] HALFCHECK_EXPRESSION(--a));
  }

 private:
  template <class... Integers>
  void add_integer_casts() {
    (add_cast<F, Integers>(), ...);
    (add_cast<Integers, F>(), ...);
  }

  Rows* rows_;
  std::string name_;
  Contract contract_;
};

}  // namespace halfcheck::verify
