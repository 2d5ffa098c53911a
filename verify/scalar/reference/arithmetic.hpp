#pragma once

#include <cstdint>
#include <string>

#include "verify/numbers/text.hpp"
#include "verify/numbers/value.hpp"
#include "verify/scalar/reference/enclosure.hpp"
#include "verify/scalar/reference/rounding.hpp"

namespace halfcheck::verify::reference {

template <class F>
struct Add {
  using Function = F(F, F);
  static std::string name() { return name_of(F::type) + "_add"; }
  static constexpr Enclosure enclosure = Enclosure::sum;

  HALFCHECK_HOST_DEVICE static constexpr Expected<F> expect(const PreparedRules& rules, std::uint32_t a,
                                                            std::uint32_t b) {
    const Term x = term(a);
    const Term y = term(b);
    // A term more than `guard` places down acts only through its sign and its being non-zero, which the clamp keeps.
    const std::int32_t field = greater(x.field, y.field);
    const std::int32_t sum =
        (x.scaled >> lesser(field - x.field, guard)) + (y.scaled >> lesser(field - y.field, guard));
    const auto magnitude = static_cast<std::uint32_t>(sum < 0 ? -sum : sum);

    // The hidden bit starts at bit 29 and moves to bit 31, or as far as the subnormal range lets it.
    const std::uint32_t shift = lesser(normalise(magnitude).shift, static_cast<std::uint32_t>(field) + 1);
    const std::uint32_t aligned = magnitude << shift;
    const std::uint32_t floor =
        ((static_cast<std::uint32_t>(field) + 1 - shift) << K::fraction_bits) + (aligned >> (31 - K::fraction_bits));
    const Expected<F> rounded = round_pattern<F>(rules.thresholds, sum < 0, floor, aligned << (K::fraction_bits + 1));

    const std::uint32_t zero_sign = pick(rules.rounding == Rounding::down, x.sign | y.sign, x.sign & y.sign);
    // A mode that stops overflow at the largest finite number must not stop an infinite operand there.
    const bool lifted = rules.thresholds.for_sign(sum < 0) == Thresholds::never;
    const std::uint32_t special = x.is_special | y.is_special;
    const std::uint32_t nonzero = rounded.bits + (static_cast<std::uint32_t>(lifted) & special);
    const std::uint32_t number = pick(sum == 0, pick(special != 0, K::nan, zero_sign), nonzero);
    return {pick((x.nan_payload | y.nan_payload) != 0, K::nan, number), rounded.error};
  }

  HALFCHECK_HOST_DEVICE static double unrounded(std::uint32_t a, std::uint32_t b) {
    constexpr Format format = F::format;
    return sum_to_odd(to_double(format, a), to_double(format, b));
  }

 private:
  using K = Fields<F>;
  static constexpr std::int32_t guard = 29 - K::fraction_bits;

  /// An operand, with all that can be worked out from it alone. Infinity and NaN go through the same steps as
  /// numbers do, with an exponent so large that they swamp any finite term and overflow.
  struct Term {
    std::int32_t scaled;  ///< The signed significand, with its hidden bit at bit 29.
    std::int32_t field;   ///< The exponent field, with subnormals at 1.
    std::uint32_t sign;
    std::uint32_t is_special;   ///< 1 for infinity and NaN.
    std::uint32_t nan_payload;  ///< Non-zero for NaN alone.
  };

  /// Each field is read on its own, so that a compiler sees how much neighbouring patterns have in common.
  HALFCHECK_HOST_DEVICE static constexpr Term term(std::uint32_t bits) {
    constexpr std::uint32_t all_ones = K::infinity >> K::fraction_bits;
    const std::uint32_t field = (bits >> K::fraction_bits) & all_ones;
    const std::uint32_t fraction = bits & (K::min_normal - 1);
    const std::uint32_t sign = bits & K::sign;
    const auto special = static_cast<std::uint32_t>(field == all_ones);
    const auto significand = static_cast<std::int32_t>(fraction + pick(field != 0, K::min_normal, 0));
    return {.scaled = significand * pick(sign != 0, -(1 << guard), 1 << guard),
            .field = static_cast<std::int32_t>(greater(field, 1U) + 32 * special),
            .sign = sign,
            .is_special = special,
            .nan_payload = fraction * special};
  }
};

}  // namespace halfcheck::verify::reference
