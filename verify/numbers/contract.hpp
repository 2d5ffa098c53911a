#pragma once

#include <array>
#include <cstdint>

#include <halfcheck/config.hpp>
#include "verify/system/enum_names.hpp"

namespace halfcheck::verify {

inline constexpr std::array all_roundings{Rounding::nearest_even, Rounding::nearest_away, Rounding::toward_zero,
                                          Rounding::up, Rounding::down};

/// What counts as the right result of a scalar operation. The default is IEEE 754. An operation ignores the rules
/// that cannot apply to it. Signed zeros are always compared.
struct Rules {
  Rounding rounding = Rounding::nearest_even;
  /// Zero asks for the correctly rounded result. Otherwise, the largest distance from the unrounded value.
  double max_ulp = 0;
  /// Subnormal operands and subnormal rounded results become zero, keeping their sign.
  bool flush_subnormals = false;
  /// A double, an integer or the result of a fused multiply-add is rounded to float first.
  bool via_float = false;
  /// A NaN result must be the canonical one. Otherwise any NaN matches any NaN.
  bool canonical_nan = false;
  /// Minimum and maximum return the first operand unless the second compares beyond it, as std::min and std::max do.
  bool keep_first = false;
  /// What NaN becomes in an integer type. Numbers out of range saturate.
  std::uint64_t nan_integer = 0;
  /// It adds to the error allowed, which is half a ULP without `max_ulp`. The sign may then be wrong.
  double max_abs = 0;
  /// An overflow gives the largest number, and so does an infinity. Otherwise it is as the format says.
  bool saturates = false;
  /// Nothing is left open. A format without NaN gives its largest number for one, and a positive format takes the
  /// magnitude, and gives its least number for zero.
  bool is_total = false;

  friend constexpr bool operator==(const Rules&, const Rules&) = default;
};

/// The operands that a contract speaks of. Unless it is set, that is all of them, and otherwise never NaN.
struct OperandRange {
  bool is_set = false;
  double least = 0;
  double most = 0;

  bool holds(double value) const { return !is_set || (value >= least && value <= most); }
};

/// Rules with the document that promises them.
struct Contract {
  Rules rules{};
  const char* source = "IEEE 754";
  /// The results may not follow the host's rounding mode or flush-to-zero state. Otherwise that is only noted.
  bool fixed_mode = false;
  /// The language leaves NaN and numbers out of the integer's range undefined, so the subject must not see them.
  bool in_range_only = false;
  /// It is free there: unless it is right on every input, it is judged on those in range.
  bool is_free_out_of_range = false;
  OperandRange range{};
};

}  // namespace halfcheck::verify
