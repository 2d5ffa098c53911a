#pragma once

#include <string>

#include "verify/numbers/text.hpp"
#include "verify/scalar/oracle/unary.hpp"

namespace halfcheck::verify::reference {

inline std::string tabulated_name(Unary function, Type operand, Type result) {
  return name_of(operand) + "_" + (operand == result ? std::string(name_of(function)) : "to_" + name_of(result));
}

/// Names an operation whose reference is the oracle's table. With two formats, it is the conversion between them.
template <class F, Unary Which, class To = F>
struct Tabulated {
  using Function = To(F);
  static std::string name() { return tabulated_name(Which, F::type, To::type); }
};

}  // namespace halfcheck::verify::reference
