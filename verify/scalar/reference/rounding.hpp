#pragma once

#include <cstdint>
#include <type_traits>

#include "verify/numbers/contract.hpp"
#include "verify/numbers/type.hpp"

// The last step of every fast reference. References are integer-only, so no compiler flag, rounding mode or
// flush-to-zero state can change them, and they select rather than branch, so that loops over them vectorise.
namespace halfcheck::verify::reference {

/// A register that holds a pattern of type T.
template <class T>
using Register = std::conditional_t<T::bits == 64, std::uint64_t, std::uint32_t>;

template <class T>
struct Expected {
  Register<T> bits = 0;
  /// How far `bits` lies from the unrounded value, in units of 2^-32 ULP. Zero where that value is out of range.
  std::uint32_t error = 0;
};

/// The constants of a format as register-sized scalars, which device code can use directly.
template <class F>
struct Fields {
  using R = Register<F>;
  static constexpr std::uint32_t fraction_bits = F::format.fraction_bits;
  static constexpr std::uint32_t bias = F::format.bias();
  static constexpr R sign = F::format.sign_mask();
  static constexpr R magnitude = F::format.magnitude_mask();
  static constexpr R min_normal = F::format.min_normal();
  static constexpr R infinity = F::format.infinity();
  static constexpr R nan = F::format.canonical_nan();
  static constexpr R max_finite = F::format.max_finite();
  static constexpr R overflow = F::format.overflow();
  static constexpr bool has_negative_zero = F::format.has_negative_zero;
};

template <class T>
HALFCHECK_HOST_DEVICE constexpr T lesser(T a, T b) {
  return b < a ? b : a;
}
template <class T>
HALFCHECK_HOST_DEVICE constexpr T greater(T a, T b) {
  return a < b ? b : a;
}

/// `condition ? yes : no`. On the host it is spelt with a mask: GCC turns chains of `?:`, `&&` and `||` into branches
/// that it then cannot vectorise.
template <class T>
HALFCHECK_HOST_DEVICE constexpr T pick(bool condition, T yes, std::type_identity_t<T> no) {
#ifdef __CUDA_ARCH__
  return condition ? yes : no;
#else
  return no ^ ((yes ^ no) & (T{0} - static_cast<T>(condition)));
#endif
}

/// A non-zero word shifted until its top bit is set, and by how much. For zero the shift is unspecified.
template <class W>
struct Normalised {
  W word;
  std::uint32_t shift;
};

template <class W, std::uint32_t Step = 4 * sizeof(W)>
HALFCHECK_HOST_DEVICE constexpr Normalised<W> normalise(W word) {
#ifdef __CUDA_ARCH__
  const auto shift = static_cast<std::uint32_t>(sizeof(W) == 8 ? __clzll(static_cast<long long>(word | 1))
                                                               : __clz(static_cast<int>(word | 1)));
  return {static_cast<W>(word << shift), shift};
#else
  // A binary search, because AVX2 has no instruction that counts leading zeros.
  if constexpr (Step == 0) {
    return {word, 0};
  } else {
    const std::uint32_t step = pick((word >> (8 * sizeof(W) - Step)) == 0, Step, 0);
    const Normalised<W> rest = normalise<W, Step / 2>(pick<W>(step != 0, word << Step, word));
    return {rest.word, rest.shift + step};
  }
#endif
}

/// The top 32 bits of a left-aligned fraction, with the lowest set if any bit below them is.
template <class W>
HALFCHECK_HOST_DEVICE constexpr std::uint32_t sticky_fraction(W fraction) {
  if constexpr (sizeof(W) == 8) {
    return static_cast<std::uint32_t>(fraction >> 32) | (static_cast<std::uint32_t>(fraction) != 0 ? 1U : 0U);
  } else {
    return fraction;
  }
}

/// A rounding mode as data: a magnitude rounds up when its discarded fraction exceeds a threshold.
struct Thresholds {
  static constexpr std::uint32_t never = 0xffffffffU;
  std::uint32_t positive;
  std::uint32_t negative;
  std::uint32_t ties_to_even;

  HALFCHECK_HOST_DEVICE static constexpr Thresholds of(Rounding rounding) {
    switch (rounding) {
      case Rounding::nearest_even: return {0x80000000U, 0x80000000U, 1};
      case Rounding::nearest_away: return {0x7fffffffU, 0x7fffffffU, 0};
      case Rounding::up: return {0, never, 0};
      case Rounding::down: return {never, 0, 0};
      case Rounding::toward_zero: break;
    }
    return {never, never, 0};
  }
  HALFCHECK_HOST_DEVICE constexpr std::uint32_t for_sign(bool is_negative) const {
    return pick(is_negative, negative, positive);
  }
  HALFCHECK_HOST_DEVICE constexpr bool rounds_up(bool is_negative, std::uint32_t floor, std::uint32_t fraction) const {
    return fraction > for_sign(is_negative) - (floor & ties_to_even);
  }
};

/// Rules with everything worked out that is the same for all cases.
struct PreparedRules : Rules {
  Thresholds thresholds;
  HALFCHECK_HOST_DEVICE constexpr explicit PreparedRules(const Rules& rules)
      : Rules(rules), thresholds(Thresholds::of(rules.rounding)) {}
};

/// Rounds a magnitude that lies `fraction` / 2^32 of the way from the pattern `floor` to the next. `floor` may be
/// beyond the largest finite pattern, and must be less than 2^32 - 1.
template <class F>
HALFCHECK_HOST_DEVICE constexpr Expected<F> round_pattern(const Thresholds& thresholds, bool negative,
                                                          std::uint32_t floor, std::uint32_t fraction) {
  using K = Fields<F>;
  const bool up = thresholds.rounds_up(negative, floor, fraction);
  const std::uint32_t rounded = floor + static_cast<std::uint32_t>(up);
  const std::uint32_t limit =
      K::overflow -
      (K::overflow - K::max_finite) * static_cast<std::uint32_t>(thresholds.for_sign(negative) == Thresholds::never);
  // At a tie either way gives the same error, so this need not wait for `up`.
  const std::uint32_t error = pick(fraction > thresholds.for_sign(negative), 0 - fraction, fraction);
  if constexpr (!K::has_negative_zero) negative = negative && rounded != 0;
  return {lesser(rounded, limit) | pick(negative, K::sign, 0), pick(floor < K::max_finite + 1, error, 0)};
}

}  // namespace halfcheck::verify::reference
