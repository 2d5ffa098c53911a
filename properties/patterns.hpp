#pragma once

#include <cstdint>
#include <ostream>

#include <rapidcheck.h>

#include "verify/numbers/type.hpp"

// Generators of bit patterns. They shrink toward positive numbers with short fractions and exponents near zero.
namespace halfcheck::properties {

/// A generated number. It prints as value and bits.
struct Pattern {
  verify::Type type;
  std::uint64_t bits = 0;

  double value() const;
  bool is_nan() const { return type.is_floating() && type.format.is_nan(bits); }
  /// Floating types only.
  Pattern negated() const {
    const Format format = type.format;
    return {type, is_nan() && !format.has_negative_zero
                      ? bits
                      : format.with_sign(!format.is_negative(bits), bits & format.magnitude_mask())};
  }
};

std::ostream& operator<<(std::ostream& stream, const Pattern& pattern);

/// Draws from `least` to `most` at any RapidCheck size. It shrinks toward `least`.
int pick(int least, int most);

rc::Gen<Pattern> pattern_of_class(verify::Type type, PatternClass pattern_class);
/// A zero, subnormal or normal number of a floating type.
rc::Gen<Pattern> finite_pattern(verify::Type type);
/// A pattern of any class, each of which is common. For an integer type, a number of any magnitude.
rc::Gen<Pattern> any_pattern(verify::Type type);
/// A number of the wide type at a midpoint of the narrow format, or a few of its own ULPs away.
rc::Gen<Pattern> near_tie(verify::Type wide, Format narrow);

}  // namespace halfcheck::properties
