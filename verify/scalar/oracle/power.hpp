#pragma once

#include "verify/numbers/type.hpp"

namespace halfcheck::verify::oracle {

/// C's pow of two patterns of a 16-bit float, in the form of an entry of Table. From 2^200 up, and below 2^-200, it
/// gives 2^500 and 2^-500.
double power(Type type, std::uint64_t base, std::uint64_t exponent);

}  // namespace halfcheck::verify::oracle
