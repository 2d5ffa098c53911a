#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <string_view>

#include "verify/scalar/reference/expectation.hpp"

namespace halfcheck::verify {

/// Where among the numbers a case lies. It belongs to the first that fits.
enum class Region : std::uint8_t {
  nan_result,
  nan_operand,
  infinite_operand,
  overflow,
  subnormal_operand,
  subnormal_result,
  zero,
  tie,
  ordinary
};

inline constexpr std::size_t region_count = static_cast<std::size_t>(Region::ordinary) + 1;

constexpr std::string_view name_of(Region region) {
  constexpr std::array names{
      "NaN result", "NaN operand", "infinite operand", "overflow", "subnormal operand", "subnormal result",
      "zero",       "tie",         "ordinary"};
  return names.at(static_cast<std::size_t>(region));
}

/// In a format without infinities, NaN is also what an overflow gives.
HALFCHECK_HOST_DEVICE inline bool is_of_no_number(Type result, const Expectation& want) {
  return result.is_floating() && result.format.is_nan(want.bits) &&
         (result.format.has_infinity || !(fabs(want.unrounded) >= 0));
}

/// All the operands of an operation have one type.
HALFCHECK_HOST_DEVICE inline Region region_of(Type operand, int arity, Packed input, Type result,
                                              const Expectation& want) {
  unsigned classes = 0;
  for (int k = 0; k < arity && operand.is_floating(); ++k) {
    classes |= 1U << static_cast<unsigned>(operand.format.classify((input >> (k * operand.bits)) & operand.mask()));
  }
  const auto has = [classes](PatternClass wanted) { return (classes >> static_cast<unsigned>(wanted) & 1U) != 0; };
  const bool floating = result.is_floating();
  const double magnitude = fabs(want.unrounded);

  if (is_of_no_number(result, want)) return Region::nan_result;
  if (has(PatternClass::nan)) return Region::nan_operand;
  if (has(PatternClass::infinity)) return Region::infinite_operand;
  if (floating && magnitude > to_double(result.format, result.format.max_finite())) return Region::overflow;
  if (has(PatternClass::subnormal)) return Region::subnormal_operand;
  if (floating && magnitude != 0 && magnitude < to_double(result.format, result.format.min_normal())) {
    return Region::subnormal_result;
  }
  if (has(PatternClass::zero) || (floating && magnitude == 0)) return Region::zero;
  return want.error == 0x80000000U ? Region::tie : Region::ordinary;
}

inline Region region_of(const Signature& signature, Packed input, const Expectation& want) {
  return region_of(signature.operands[0], static_cast<int>(signature.arity), input, signature.result, want);
}

}  // namespace halfcheck::verify
