#pragma once

#include <cstdint>
#include <string>

#include "verify/numbers/text.hpp"
#include "verify/numbers/value.hpp"
#include "verify/scalar/reference/rounding.hpp"

namespace halfcheck::verify::reference {

/// From a type of IEEE 754 to one with fewer fraction bits and no more exponent bits.
template <class From, class To>
HALFCHECK_HOST_DEVICE constexpr Expected<To> narrow(const Thresholds& thresholds, Register<From> bits) {
  using S = Fields<From>;
  using T = Fields<To>;
  using R = Register<From>;
  constexpr R first_normal = S::bias - T::bias + 1;  // the source's exponent field at the target's least normal

  const R binade = bits & S::infinity;
  const R fraction = bits & (S::min_normal - 1);
  const bool negative = (bits & S::sign) != 0;
  // One subtraction rebiases a normal result, and leaves just the significand of a subnormal one.
  const R field = lesser(greater<R>(binade >> S::fraction_bits, 1), first_normal);
  const R wide = (binade - ((field - 1) << S::fraction_bits)) | fraction;
  const R dropped = lesser<R>(S::fraction_bits - T::fraction_bits + first_normal - field, From::bits - 1);
  R floor = wide >> dropped;
  if constexpr (From::bits == 64) floor = lesser<R>(floor, T::max_finite + 1);

  const Expected<To> finite = round_pattern<To>(thresholds, negative, static_cast<std::uint32_t>(floor),
                                                sticky_fraction<R>(wide << (From::bits - dropped)));
  // Infinity and NaN have overflowed like any large number, and perhaps stopped at the largest finite one.
  const std::uint32_t special = pick(fraction != 0, T::nan, T::overflow | pick(negative, T::sign, 0));
  return {pick(binade != S::infinity, finite.bits, special), finite.error};
}

/// To a floating type that holds every value of the source.
template <class From, class To>
HALFCHECK_HOST_DEVICE constexpr Expected<To> widen(Register<From> bits) {
  using S = Fields<From>;
  using T = Fields<To>;
  using R = Register<To>;
  const std::uint32_t magnitude = bits & S::magnitude;
  const R sign = (bits & S::sign) != 0 ? T::sign : 0;
  constexpr Format source = From::format;
  if (!source.is_finite(bits)) return {source.is_nan(bits) ? T::nan : sign | T::infinity};
  if (magnitude == 0) return {sign};
  // A subnormal moves up to the hidden bit, as far as the target's exponent can go down.
  const std::uint32_t below_hidden_bit =
      magnitude < S::min_normal ? normalise(magnitude).shift - (31 - S::fraction_bits) : 0;
  const std::uint32_t shift = lesser(below_hidden_bit, T::bias - S::bias);
  return {sign | ((R{magnitude} << (shift + T::fraction_bits - S::fraction_bits)) +
                  (R{T::bias - S::bias - shift} << T::fraction_bits))};
}

template <class From, class To>
HALFCHECK_HOST_DEVICE constexpr Expected<To> from_integer(const Thresholds& thresholds, Register<From> bits) {
  using T = Fields<To>;
  using R = Register<From>;
  constexpr Type source = From::type;
  constexpr std::uint32_t top = 8 * sizeof(R) - 1;

  const bool negative = source.is_signed_integer() && (bits >> (From::bits - 1)) != 0;
  const R magnitude = pick<R>(negative, (0 - bits) & static_cast<R>(source.mask()), bits);
  const Normalised<R> normalised = normalise(magnitude);
  // The leading bit lands on the exponent field and adds the one that is left out here.
  const std::uint32_t floor = ((T::bias + top - normalised.shift - 1) << T::fraction_bits) +
                              static_cast<std::uint32_t>(normalised.word >> (top - T::fraction_bits));
  return round_pattern<To>(thresholds, negative, pick(magnitude != 0, floor, 0),
                           sticky_fraction<R>(normalised.word << (T::fraction_bits + 1)));
}

template <class From, class To>
HALFCHECK_HOST_DEVICE constexpr Expected<To> to_integer(const PreparedRules& rules, std::uint32_t bits) {
  using S = Fields<From>;
  constexpr Type target = To::type;
  const std::uint32_t magnitude = bits & S::magnitude;
  const bool negative = (bits & S::sign) != 0;
  if (magnitude > S::infinity) return {static_cast<Register<To>>(rules.nan_integer & target.mask())};

  const std::uint32_t field = greater<std::uint32_t>(magnitude >> S::fraction_bits, 1);
  const std::uint64_t significand = magnitude - ((field - 1) << S::fraction_bits);
  std::uint64_t whole = ~std::uint64_t{0};
  if (field < S::bias + S::fraction_bits) {
    const std::uint64_t fixed = (significand << 32) >> lesser<std::uint32_t>(S::bias + S::fraction_bits - field, 32);
    whole = fixed >> 32;
    if (rules.thresholds.rounds_up(negative, static_cast<std::uint32_t>(whole), static_cast<std::uint32_t>(fixed)))
      ++whole;
  } else if (magnitude < S::infinity && field < S::bias + 64) {
    whole = significand << (field - S::bias - S::fraction_bits);
  }
  const std::uint64_t most_positive = target.is_signed_integer() ? target.top_bit() - 1 : target.mask();
  const std::uint64_t most_negative = target.is_signed_integer() ? target.top_bit() : 0;
  const std::uint64_t saturated = negative ? 0 - lesser(whole, most_negative) : lesser(whole, most_positive);
  return {static_cast<Register<To>>(saturated & target.mask())};
}

/// To a format that holds only powers of two. A tie goes up, since every significand is odd.
template <class From, class To>
HALFCHECK_HOST_DEVICE constexpr Expected<To> to_power_of_two(const Thresholds& thresholds, Register<From> bits) {
  using S = Fields<From>;
  using T = Fields<To>;
  using R = Register<From>;
  static_assert(T::fraction_bits == 0);
  constexpr R lowest_field = S::bias - T::bias;
  // The least power may be the source's top binade of subnormals.
  constexpr R least = lowest_field == 0 ? S::min_normal / 2 : lowest_field << S::fraction_bits;
  const R magnitude = greater<R>(bits & S::magnitude, least);
  const R field = magnitude >> S::fraction_bits;
  const std::uint32_t fraction =
      sticky_fraction<R>(magnitude << (From::bits - S::fraction_bits + pick<R>(field == 0, 1, 0)));
  const auto floor = static_cast<std::uint32_t>(lesser<R>(field - lowest_field, T::overflow));
  const Thresholds odd{thresholds.positive - thresholds.ties_to_even, thresholds.negative, 0};
  const Expected<To> finite = round_pattern<To>(odd, false, floor, fraction);
  return {pick(magnitude < S::infinity, finite.bits, T::nan), finite.error};
}

/// From a float or a double to a format of a byte or less.
template <class From, class To>
HALFCHECK_HOST_DEVICE constexpr Expected<To> to_small(const PreparedRules& rules, Register<From> bits) {
  using S = Fields<From>;
  using T = Fields<To>;
  constexpr Format format = To::format;
  Expected<To> found;
  if constexpr (format.is_positive) {
    found = to_power_of_two<From, To>(rules.thresholds, bits);
  } else {
    found = narrow<From, To>(rules.thresholds, bits);
  }
  const bool saturates = rules.saturates & !format.is_finite(found.bits) & ((bits & S::magnitude) <= S::infinity);
  return {pick(saturates, T::max_finite | pick((bits & S::sign) != 0, T::sign, 0), found.bits), found.error};
}

/// Any number as a float. One that a float cannot hold is cut, and its last bit is set.
template <class From>
HALFCHECK_HOST_DEVICE constexpr std::uint32_t odd_float(Register<From> bits) {
  constexpr Type from = From::type;
  if constexpr (!from.is_floating()) {
    const Expected<F32> cut = from_integer<From, F32>(Thresholds::of(Rounding::toward_zero), bits);
    return cut.bits | (cut.error != 0 ? 1 : 0);
  } else if constexpr (from.format.is_positive) {
    using T = Fields<F32>;
    static_assert(Fields<From>::bias == T::bias && Fields<From>::fraction_bits == 0);
    return bits == Fields<From>::nan ? T::nan : greater(bits << T::fraction_bits, T::min_normal / 2);
  } else {
    return widen<From, F32>(bits).bits;
  }
}

/// With a format of a byte or less on one side. A float holds all its numbers, and all the midpoints between them.
template <class From, class To>
HALFCHECK_HOST_DEVICE constexpr Expected<To> convert_small(const PreparedRules& rules, Register<From> a) {
  constexpr Type from = From::type;
  constexpr Type to = To::type;
  if constexpr (std::is_same_v<From, F32>) {
    return to_small<F32, To>(rules, a);
  } else if constexpr (std::is_same_v<From, F64>) {
    return rules.via_float ? to_small<F32, To>(rules, narrow<F64, F32>(rules.thresholds, a).bits)
                           : to_small<F64, To>(rules, a);
  } else if constexpr (!from.is_floating()) {
    return to_small<F32, To>(rules,
                             rules.via_float ? from_integer<From, F32>(rules.thresholds, a).bits : odd_float<From>(a));
  } else if constexpr (to.is_small_float()) {
    return to_small<F32, To>(rules, odd_float<From>(a));
  } else if constexpr (to.kind == Type::Kind::boolean) {
    return {(odd_float<From>(a) & Fields<F32>::magnitude) != 0 ? 1U : 0U};
  } else if constexpr (!to.is_floating()) {
    return to_integer<F32, To>(rules, odd_float<From>(a));
  } else if constexpr (to.bits == 16) {
    return narrow<F32, To>(rules.thresholds, odd_float<From>(a));
  } else if constexpr (to.bits == 32) {
    return {odd_float<From>(a)};
  } else {
    return widen<F32, To>(odd_float<From>(a));
  }
}

/// Any conversion that has a floating type of 16 bits or fewer on one side.
template <class From, class To>
struct Convert {
  using Function = To(From);
  static std::string name() { return name_of(From::type) + "_to_" + name_of(To::type); }

  /// Every such number and every midpoint between two is a float whose low 12 bits are zero. So from one such float
  /// to the next, both left out, the result is constant and its error is monotonic.
  static constexpr int step_bits = std::is_same_v<From, F32> ? 12 : 0;

  HALFCHECK_HOST_DEVICE static constexpr Expected<To> expect(const PreparedRules& rules, Register<From> a) {
    constexpr Type from = From::type;
    constexpr Type to = To::type;
    if constexpr (from.is_small_float() || to.is_small_float()) {
      return convert_small<From, To>(rules, a);
    } else if constexpr (!from.is_floating()) {
      return from_integer<From, To>(rules.thresholds, a);
    } else if constexpr (to.kind == Type::Kind::boolean) {
      return {(a & Fields<From>::magnitude) != 0 ? 1U : 0U};
    } else if constexpr (!to.is_floating()) {
      return to_integer<From, To>(rules, a);
    } else if constexpr (from.bits < to.bits) {
      return widen<From, To>(a);
    } else if constexpr (from.bits == 64) {
      if (rules.via_float) return narrow<F32, To>(rules.thresholds, narrow<From, F32>(rules.thresholds, a).bits);
      return narrow<From, To>(rules.thresholds, a);
    } else {
      return narrow<From, To>(rules.thresholds, a);
    }
  }

  HALFCHECK_HOST_DEVICE static double unrounded(Register<From> a) {
    constexpr Type from = From::type;
    return to_double(from, a);
  }
};

}  // namespace halfcheck::verify::reference
