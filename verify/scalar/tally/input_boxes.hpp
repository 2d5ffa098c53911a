#pragma once

#include <cstddef>
#include <cstdint>

#include "verify/numbers/signature.hpp"

// Mismatches are sorted by the sign and the class of each operand. Within one box, patterns order as their values do,
// or the other way round, so its least and greatest patterns enclose them.
namespace halfcheck::verify {

inline constexpr std::size_t classes_per_operand = 9;
inline constexpr std::size_t input_boxes = classes_per_operand * classes_per_operand * classes_per_operand;

HALFCHECK_HOST_DEVICE constexpr PatternClass class_of(Type type, std::uint64_t bits) {
  if (type.is_floating()) return type.format.classify(bits);
  return bits == 0 ? PatternClass::zero : PatternClass::normal;
}

/// Operand `k` of `arity`, all of one type.
HALFCHECK_HOST_DEVICE constexpr std::uint64_t operand_of(Type operand, int arity, Packed input, int k) {
  return (input >> ((arity - 1 - k) * operand.bits)) & operand.mask();
}

/// Each operand counts the positive classes, NaN, and then the negative ones.
HALFCHECK_HOST_DEVICE constexpr std::size_t box_of(Type operand, int arity, Packed input) {
  std::size_t box = 0;
  for (int k = 0; k < arity; ++k) {
    const std::uint64_t bits = operand_of(operand, arity, input, k);
    const PatternClass kind = class_of(operand, bits);
    const bool is_negative = operand.is_floating() ? kind != PatternClass::nan && operand.format.is_negative(bits)
                                                   : operand.is_signed_integer() && (bits & operand.top_bit()) != 0;
    box = box * classes_per_operand + static_cast<std::size_t>(kind) + (is_negative ? 5 : 0);
  }
  return box;
}

}  // namespace halfcheck::verify
