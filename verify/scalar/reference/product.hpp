#pragma once

#include <cstdint>
#include <string>

#include "verify/numbers/text.hpp"
#include "verify/numbers/value.hpp"
#include "verify/scalar/reference/conversion.hpp"
#include "verify/scalar/reference/enclosure.hpp"
#include "verify/scalar/reference/rounding.hpp"

// Multiplication, division and fused multiply-add of 16-bit floats, in 32-bit integers.
namespace halfcheck::verify::reference {

/// `word` shifted right, with the lowest bit set if any bit was lost. Such a word rounds as the unshifted one would.
HALFCHECK_HOST_DEVICE constexpr std::uint32_t shift_sticky(std::uint32_t word, std::int32_t places) {
  const std::int32_t shift = lesser(places, 31);
  const std::uint32_t kept = word >> shift;
  return kept | static_cast<std::uint32_t>(kept << shift != word);
}

/// A finite magnitude as an integer, with the exponent field that its bit 31 stands for.
struct Scaled {
  std::uint32_t word;
  std::int32_t field;

  /// The same value with bit 31 set. Zero stays zero, with any field.
  HALFCHECK_HOST_DEVICE constexpr Scaled normalised() const {
    const Normalised<std::uint32_t> moved = normalise(word);
    return {moved.word, field - static_cast<std::int32_t>(moved.shift)};
  }
};

/// The magnitude of a finite pattern. The hidden bit stays where it is in the pattern.
template <class F>
HALFCHECK_HOST_DEVICE constexpr Scaled scaled_of(std::uint32_t magnitude) {
  using K = Fields<F>;
  const std::uint32_t field = greater<std::uint32_t>(magnitude >> K::fraction_bits, 1);
  return {magnitude - ((field - 1) << K::fraction_bits), static_cast<std::int32_t>(field + 31 - K::fraction_bits)};
}

template <class F>
HALFCHECK_HOST_DEVICE constexpr Scaled exact_product(std::uint32_t x, std::uint32_t y) {
  const Scaled first = scaled_of<F>(x);
  const Scaled second = scaled_of<F>(y);
  return {first.word * second.word, first.field + second.field - static_cast<std::int32_t>(Fields<F>::bias + 31)};
}

/// Rounds a magnitude. Zero gives zero.
template <class F>
HALFCHECK_HOST_DEVICE constexpr Expected<F> round_scaled(const Thresholds& thresholds, bool negative, Scaled value) {
  constexpr std::uint32_t fraction_bits = Fields<F>::fraction_bits;
  const Scaled top = value.normalised();
  const std::int32_t field = pick(value.word != 0, greater(top.field, 1), 1);
  const std::uint32_t word = shift_sticky(top.word, greater(1 - top.field, 0));
  const std::uint32_t floor = (static_cast<std::uint32_t>(field - 1) << fraction_bits) + (word >> (31 - fraction_bits));
  return round_pattern<F>(thresholds, negative, floor, word << (fraction_bits + 1));
}

/// The magnitude of a product in which infinity or NaN takes part, given the magnitudes of its factors.
template <class F>
HALFCHECK_HOST_DEVICE constexpr std::uint32_t special_product(std::uint32_t x, std::uint32_t y) {
  using K = Fields<F>;
  return pick(greater(x, y) > K::infinity, K::nan, pick(lesser(x, y) == 0, K::nan, K::infinity));
}

/// `special` with its sign, unless it is NaN, if `is_special`; otherwise `finite`.
template <class F>
HALFCHECK_HOST_DEVICE constexpr Expected<F> unless_special(Expected<F> finite, bool is_special, std::uint32_t special,
                                                           std::uint32_t sign) {
  using K = Fields<F>;
  return {pick(is_special, pick(special > K::infinity, K::nan, special | sign), finite.bits),
          pick(is_special, 0U, finite.error)};
}

template <class F>
struct Mul {
  using Function = F(F, F);
  static std::string name() { return name_of(F::type) + "_mul"; }
  static constexpr Enclosure enclosure = Enclosure::product;

  HALFCHECK_HOST_DEVICE static constexpr Expected<F> expect(const PreparedRules& rules, std::uint32_t a,
                                                            std::uint32_t b) {
    using K = Fields<F>;
    const std::uint32_t x = a & K::magnitude;
    const std::uint32_t y = b & K::magnitude;
    const std::uint32_t sign = (a ^ b) & K::sign;
    return unless_special<F>(round_scaled<F>(rules.thresholds, sign != 0, exact_product<F>(x, y)),
                             greater(x, y) >= K::infinity, special_product<F>(x, y), sign);
  }

  HALFCHECK_HOST_DEVICE static double unrounded(std::uint32_t a, std::uint32_t b) {
    constexpr Format format = F::format;
    return to_double(format, a) * to_double(format, b);
  }
};

template <class F>
struct Div {
  using Function = F(F, F);
  static std::string name() { return name_of(F::type) + "_div"; }
  static constexpr Enclosure enclosure = Enclosure::quotient;

  HALFCHECK_HOST_DEVICE static constexpr Expected<F> expect(const PreparedRules& rules, std::uint32_t a,
                                                            std::uint32_t b) {
    using K = Fields<F>;
    constexpr std::int32_t spare = 31 - K::fraction_bits;
    const std::uint32_t x = a & K::magnitude;
    const std::uint32_t y = b & K::magnitude;
    const std::uint32_t sign = (a ^ b) & K::sign;

    // A full word over a bare significand leaves at least 21 bits of quotient. A zero divisor is replaced.
    const Scaled dividend = scaled_of<F>(x).normalised();
    const Scaled divisor = scaled_of<F>(greater(y, 1U)).normalised();
    const std::uint32_t significand = divisor.word >> spare;
    const std::uint32_t quotient = dividend.word / significand;
    const Scaled sticky{(quotient << 1) | static_cast<std::uint32_t>(quotient * significand != dividend.word),
                        dividend.field - divisor.field + static_cast<std::int32_t>(K::bias + K::fraction_bits - 1)};

    // Dividing by zero is multiplying by infinity, and the other way round.
    const std::uint32_t inverse = pick(y == 0, K::infinity, pick(y == K::infinity, 0U, y));
    const std::uint32_t larger = greater(x, inverse);
    const Expected<F> finite =
        round_scaled<F>(rules.thresholds, sign != 0, {pick(inverse == 0, 0U, sticky.word), sticky.field});
    return unless_special<F>(finite, larger >= K::infinity, special_product<F>(x, inverse), sign);
  }

  HALFCHECK_HOST_DEVICE static double unrounded(std::uint32_t a, std::uint32_t b) {
    constexpr Format format = F::format;
    return to_double(format, a) / to_double(format, b);
  }
};

template <class F>
struct Fma {
  using Function = F(F, F, F);
  static std::string name() { return name_of(F::type) + "_fma"; }
  static constexpr Enclosure enclosure = Enclosure::fused_multiply_add;

  HALFCHECK_HOST_DEVICE static constexpr Expected<F> expect(const PreparedRules& rules, std::uint32_t a,
                                                            std::uint32_t b, std::uint32_t c) {
    const std::uint32_t x = a & K::magnitude;
    const std::uint32_t y = b & K::magnitude;
    const std::uint32_t z = c & K::magnitude;
    const std::uint32_t product_sign = (a ^ b) & K::sign;
    const std::uint32_t addend_sign = c & K::sign;

    // Each term has at most 22 bits, from bit 29 down. So bits are lost only from a term that lies over 8 places
    // below the other; then at most one leading bit cancels, and the sticky bit is far below the rounding bit.
    const Scaled product = term(exact_product<F>(x, y));
    const Scaled addend = term(scaled_of<F>(z));
    const std::int32_t field = greater(product.field, addend.field);
    const std::int32_t sum = aligned(product, field, product_sign) + aligned(addend, field, addend_sign);
    const std::uint32_t zero_sign =
        pick(rules.rounding == Rounding::down, product_sign | addend_sign, product_sign & addend_sign);
    const Expected<F> rounded = round(rules, sum < 0, {static_cast<std::uint32_t>(greater(sum, -sum)), field});
    const Expected<F> finite{pick(sum == 0, zero_sign, rounded.bits), rounded.error};

    const bool special_factor = greater(x, y) >= K::infinity;
    const std::uint32_t clash = pick(z == K::infinity, pick(product_sign != addend_sign, K::nan, 0), 0);
    const std::uint32_t special = greater(z, pick(special_factor, greater(special_product<F>(x, y), clash), 0));
    return unless_special<F>(finite, special >= K::infinity, special, pick(special_factor, product_sign, addend_sign));
  }

  /// The product is exact in a double, so this rounds once.
  HALFCHECK_HOST_DEVICE static double unrounded(std::uint32_t a, std::uint32_t b, std::uint32_t c) {
    constexpr Format format = F::format;
    return sum_to_odd(to_double(format, a) * to_double(format, b), to_double(format, c));
  }

 private:
  using K = Fields<F>;

  HALFCHECK_HOST_DEVICE static constexpr Expected<F> round(const PreparedRules& rules, bool negative, Scaled sum) {
    if (!rules.via_float) return round_scaled<F>(rules.thresholds, negative, sum);
    sum.field += static_cast<std::int32_t>(Fields<F32>::bias - K::bias);
    return narrow<F32, F>(rules.thresholds, round_scaled<F32>(rules.thresholds, negative, sum).bits);
  }

  /// With its leading bit at bit 29. Zero lies below every other term.
  HALFCHECK_HOST_DEVICE static constexpr Scaled term(Scaled value) {
    const Scaled top = value.normalised();
    return {top.word >> 2, pick(value.word != 0, top.field + 2, -1024)};
  }

  HALFCHECK_HOST_DEVICE static constexpr std::int32_t aligned(Scaled value, std::int32_t field, std::uint32_t sign) {
    const auto magnitude = static_cast<std::int32_t>(shift_sticky(value.word, field - value.field));
    return pick(sign != 0, -magnitude, magnitude);
  }
};

}  // namespace halfcheck::verify::reference
