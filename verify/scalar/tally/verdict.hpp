#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "verify/numbers/contract.hpp"
#include "verify/numbers/value.hpp"
#include "verify/scalar/reference/expectation.hpp"

namespace halfcheck::verify {

/// Errors of results that are not the correctly rounded one: up to 1/2, 1, 2, 4, 8, 16 ULP, more, and not measurable.
inline constexpr std::size_t histogram_bins = 8;

struct Verdict {
  bool same = true;      ///< The result is the expected one.
  bool accepted = true;  ///< It is the same, or within the contract's bound.
  float ulp = -1;        ///< The error of a result that is not the same; negative where none can be measured.

  HALFCHECK_HOST_DEVICE std::size_t bin() const {
    if (ulp < 0) return histogram_bins - 1;
    unsigned bin = 0;
    for (unsigned k = 0; k < histogram_bins - 2; ++k) bin += ulp > 0.5F * static_cast<float>(1U << k) ? 1 : 0;
    return bin;
  }
};

/// Whether any number of the format is right: it has no NaN for a NaN, or is positive where the value is not.
HALFCHECK_HOST_DEVICE inline bool is_open(Format format, const Rules& rules, const Expectation& want) {
  const bool is_nan = !(fabs(want.unrounded) >= 0);
  return !rules.is_total && (is_nan ? !format.has_nan : format.is_positive && want.unrounded <= 0);
}

/// The one place that decides whether a scalar result is right, on the host and on the device. The fast paths only
/// skip it for results that have the expected bits.
HALFCHECK_HOST_DEVICE inline Verdict judge(Type type, const Rules& rules, std::uint64_t got, const Expectation& want) {
  if (got == want.bits) return {};
  if (!type.is_floating() || got > type.mask()) return {.same = false, .accepted = false};
  const Format format = type.format;
  if (is_open(format, rules, want)) return {};
  if (format.is_nan(got) && format.is_nan(want.bits) && !rules.canonical_nan) return {};

  // No bound covers NaN, infinity or overflow.
  const bool measurable =
      format.is_finite(got) && format.is_finite(want.bits) && fabs(want.unrounded) < first_beyond(format);
  if (!measurable) return {.same = false, .accepted = false};

  const double ulp = ulp_distance(format, to_double(format, got), want.unrounded);
  const bool right_sign = format.is_negative(got) == format.is_negative(want.bits);
  const bool left_unflushed = rules.flush_subnormals && format.classify(got) == PatternClass::subnormal;
  const double allowed = rules.max_ulp > 0 ? rules.max_ulp : 0.5;
  const bool is_within = rules.max_abs > 0
                             ? ulp <= allowed + ldexp(rules.max_abs, -ulp_exponent(format, want.unrounded))
                             : rules.max_ulp > 0 && ulp <= allowed && right_sign;
  constexpr double float_limit = 0x1p127;
  return {.same = false,
          .accepted = is_within && !left_unflushed,
          .ulp = static_cast<float>(ulp < float_limit ? ulp : float_limit)};
}

/// Whether a mismatch is NaN or infinite where the right result is not that.
HALFCHECK_HOST_DEVICE inline bool is_wrongly_not_finite(Type type, std::uint64_t got, std::uint64_t want) {
  return type.is_floating() && !type.format.is_finite(got) && !(type.format.is_nan(got) && type.format.is_nan(want));
}

}  // namespace halfcheck::verify
