#pragma once

#include "verify/numbers/contract.hpp"
#include "verify/operations/quantize/scheme.hpp"

// The right scales of one block, and the right elements under a scale.
namespace halfcheck::verify::quantize {

/// The number of a format that a quotient rounds to, if that format had no largest.
using Quotient = double (*)(Format format, double dividend, double divisor);
double fast_quotient(Format format, double dividend, double divisor);
template <Rounding Mode>
double exact_quotient(Format format, double dividend, double divisor);

/// Every number of its format from one end to the other.
struct Allowed {
  double low;
  double high;

  bool holds(double value) const { return value >= low && value <= high; }
};

/// `largest` is the block's largest magnitude, which is finite and not zero.
Allowed right_scales(const Scheme& scheme, double largest, Quotient quotient);

/// `scale` is positive, and `value` is finite.
Allowed right_elements(const Scheme& scheme, double value, double scale, Quotient quotient);

}  // namespace halfcheck::verify::quantize
