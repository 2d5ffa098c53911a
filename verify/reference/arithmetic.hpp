#pragma once

#include <cstdint>
#include <string>

#include "verify/numbers/text.hpp"
#include "verify/numbers/value.hpp"
#include "verify/reference/rounding.hpp"

namespace halfcheck::verify::reference {

template <class F>
struct Add {
  using Function = F(F, F);
  static std::string name() { return name_of(F::type) + "_add"; }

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

    const std::uint32_t zero = (rules.rounding == Rounding::down ? a | b : a & b) & K::sign;
    const std::uint32_t finite = sum == 0 ? zero : rounded.bits;
    // OR-ing two codes gives the special sum: a NaN, or infinities of both signs, sets both low bits.
    const std::uint32_t code = x.special | y.special;
    const std::uint32_t special = code == 3 ? K::nan : K::infinity | ((code - 1) * K::sign);
    return {code == 0 ? finite : special, code == 0 ? rounded.error : 0};
  }

  HALFCHECK_HOST_DEVICE static double unrounded(std::uint32_t a, std::uint32_t b) {
    constexpr Format format = F::format;
    return to_double(format, a) + to_double(format, b);
  }

 private:
  using K = Fields<F>;
  static constexpr std::int32_t guard = 29 - K::fraction_bits;

  struct Term {
    std::int32_t scaled;    ///< The signed significand, with its hidden bit at bit 29.
    std::int32_t field;     ///< The exponent field, with subnormals at 1.
    std::uint32_t special;  ///< 0 if finite, 1 for +inf, 2 for -inf, 3 for NaN.
  };

  HALFCHECK_HOST_DEVICE static constexpr Term term(std::uint32_t bits) {
    const std::uint32_t magnitude = bits & K::magnitude;
    const bool negative = (bits & K::sign) != 0;
    const std::uint32_t field = greater<std::uint32_t>(magnitude >> K::fraction_bits, 1);
    const auto scaled = static_cast<std::int32_t>((magnitude - ((field - 1) << K::fraction_bits)) << guard);
    const std::uint32_t infinite = negative ? 2 : 1;
    const std::uint32_t special = magnitude > K::infinity ? 3 : infinite;
    return {negative ? -scaled : scaled, static_cast<std::int32_t>(field), magnitude < K::infinity ? 0 : special};
  }
};

}  // namespace halfcheck::verify::reference
