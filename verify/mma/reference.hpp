#pragma once

#include <algorithm>
#include <array>

#include "verify/mma/model.hpp"
#include "verify/scalar/reference/rounding.hpp"
#include "verify/tensor/values.hpp"

// The model in machine words, for the host and the device. A row or a column is decoded once for all its products.
namespace halfcheck::verify::mma {

/// Those of a model that cuts its terms to 25 bits or fewer, in one or two blocks.
struct Parameters {
  std::size_t block;
  int fraction_bits;
  int least_exponent;
  reference::Thresholds sum;
  std::uint32_t kept;  ///< The bits of a result.

  explicit Parameters(const Model& model)
      : block(model.block),
        fraction_bits(model.fraction_bits.value()),
        least_exponent(model.least_exponent),
        sum(reference::Thresholds::of(model.sum)),
        kept(~0U << model.cleared_bits) {}
};

/// A row of A, or a column of B.
template <std::size_t Depth = most_products>
struct alignas(16) Factors {
  std::array<double, Depth> values{};                ///< Without their signs. Zero where it is not finite.
  std::array<std::uint32_t, Depth / 2> exponents{};  ///< Two to a word, as signed numbers.
  // These have a bit for each factor.
  std::uint32_t negative = 0;
  std::uint32_t not_finite = 0;
  std::uint32_t nan = 0;
  std::uint32_t zero = 0;

  [[gnu::always_inline]] HALFCHECK_HOST_DEVICE void set(Format format, std::size_t k, std::uint32_t bits) {
    const auto own = [k](bool holds) { return (holds ? 1U : 0U) << k; };
    const bool is_zero = (bits & format.magnitude_mask()) == 0;
    const auto field = static_cast<int>((bits & format.magnitude_mask()) >> format.fraction_bits);
    // A product with a zero never sets a block's exponent.
    const int exponent = is_zero ? -4096 : std::max(field, 1) - format.bias();
    values[k] = magnitude_of(format, format.is_finite(bits) ? bits & format.magnitude_mask() : 0);
    exponents[k / 2] |= (static_cast<std::uint32_t>(exponent) & 0xffff) << k % 2 * 16;
    negative |= own(format.is_negative(bits));
    not_finite |= own(!format.is_finite(bits));
    nan |= own(format.is_nan(bits));
    zero |= own(is_zero);
  }
};

template <std::size_t Depth, class BitsAt>
[[gnu::always_inline]] HALFCHECK_HOST_DEVICE inline Factors<Depth> factors_of(const Instruction& instruction,
                                                                              BitsAt bits_at) {
  Factors<Depth> factors;
#ifdef __CUDA_ARCH__
#pragma unroll
#endif
  for (std::uint32_t k = 0; k < instruction.depth(); ++k)
    factors.set(instruction.as_read(), k, static_cast<std::uint32_t>(bits_at(k)) >> instruction.unread_bits);
  return factors;
}

/// In each half of a word, the greater of `a` + `b` and `top`.
HALFCHECK_HOST_DEVICE inline std::uint32_t raised(std::uint32_t a, std::uint32_t b, std::uint32_t top) {
#ifdef __CUDA_ARCH__
  return __viaddmax_s16x2(a, b, top);
#else
  const auto half = [&](int shift) -> std::uint32_t {
    return static_cast<std::uint16_t>(
        std::max(static_cast<std::int16_t>((a >> shift) + (b >> shift)), static_cast<std::int16_t>(top >> shift)));
  };
  return half(0) | half(16) << 16;
#endif
}

/// A sum of products, each cut toward zero to a multiple of 2^`unit`.
class CutSum {
 public:
  HALFCHECK_HOST_DEVICE explicit CutSum(int unit) : unit_(unit) {}

  /// From the magnitudes of its factors.
  HALFCHECK_HOST_DEVICE void add(double a, double b, bool is_negative) {
#ifdef __CUDA_ARCH__
    // Added to a power of two whose last place is the unit, the product is cut, and lands in the low word.
    const auto units = static_cast<std::uint32_t>(__double2loint(__fma_rz(a, b, two_to(unit_ + 52))));
#else
    const auto units = static_cast<std::uint32_t>(a * b * two_to(-unit_));
#endif
    all_ += units;
    if (is_negative) negative_ += units;
  }
  HALFCHECK_HOST_DEVICE bool is_negative() const { return negative_ > all_ - negative_; }
  HALFCHECK_HOST_DEVICE std::uint32_t magnitude() const {
    return is_negative() ? 2 * negative_ - all_ : all_ - 2 * negative_;
  }

 private:
  int unit_;
  // A term is below 2^27, so neither wraps.
  std::uint32_t all_ = 0;
  std::uint32_t negative_ = 0;
};

/// The pattern of `magnitude` × 2^`unit`. Too much is an infinity, and a zero has no sign.
HALFCHECK_HOST_DEVICE inline std::uint32_t pattern_of(Format format, const reference::Thresholds& rounding,
                                                      bool negative, std::uint32_t magnitude, int unit,
                                                      std::uint32_t kept = ~0U) {
  const auto [word, zeros] = reference::normalise(magnitude);
  const int leading = unit + 31 - static_cast<int>(zeros);
  const int exponent = std::max(leading, format.min_exponent());
  const std::uint64_t parts = std::uint64_t{word} << 32 >> std::min(31 - format.fraction_bits + exponent - leading, 63);
  const auto binades =
      static_cast<std::uint32_t>(std::min(exponent, format.max_exponent() + 1) - format.min_exponent());
  const std::uint32_t floor = (binades << format.fraction_bits) + static_cast<std::uint32_t>(parts >> 32);
  const std::uint32_t rounded =
      (floor + (rounding.rounds_up(negative, floor, static_cast<std::uint32_t>(parts)) ? 1 : 0)) & kept;
  if (magnitude == 0 || rounded == 0) return 0;
  return static_cast<std::uint32_t>(
      format.with_sign(negative, std::min(rounded, static_cast<std::uint32_t>(format.infinity()))));
}

/// Of the products from `first` up to `end`.
template <std::size_t Depth>
[[gnu::always_inline]] HALFCHECK_HOST_DEVICE inline std::uint32_t block_result(Format format, const Parameters& model,
                                                                               const Factors<Depth>& a,
                                                                               const Factors<Depth>& b,
                                                                               std::size_t first, std::size_t end,
                                                                               std::uint32_t c) {
  Factors<2> start;
  start.set(format, 0, c);
  const std::uint32_t own = ~0U >> (32 - end + first) << first;
  const std::uint32_t negative = a.negative ^ b.negative;
  const std::uint32_t not_finite = (a.not_finite | b.not_finite) & own;
  if ((not_finite | start.not_finite) != 0) {
    const std::uint32_t nan = start.nan | (not_finite & (a.nan | b.nan | a.zero | b.zero));
    const bool up = (nan | (not_finite & ~negative) | (start.not_finite & ~start.negative)) != 0;
    const bool down = (nan | (not_finite & negative) | (start.not_finite & start.negative)) != 0;
    return static_cast<std::uint32_t>(up && down ? format.canonical_nan() : format.with_sign(down, format.infinity()));
  }
  std::uint32_t tops = start.exponents[0] | static_cast<std::uint32_t>(model.least_exponent) << 16;
  for (std::size_t k = first / 2; k < end / 2; ++k) tops = raised(a.exponents[k], b.exponents[k], tops);
  const int unit = std::max(static_cast<int>(tops << 16) >> 16, static_cast<int>(tops) >> 16) - model.fraction_bits;
  CutSum sum(unit);
  sum.add(start.values[0], 1, start.negative != 0);
  for (std::size_t k = first; k < end; ++k) sum.add(a.values[k], b.values[k], (negative >> k & 1) != 0);
  return pattern_of(format, model.sum, sum.is_negative(), sum.magnitude(), unit, model.kept);
}

/// Each count is a constant, so that device code keeps the factors in registers.
template <std::size_t Depth>
[[gnu::always_inline]] HALFCHECK_HOST_DEVICE inline std::uint32_t expected(const Instruction& instruction,
                                                                           const Parameters& model,
                                                                           const Factors<Depth>& a,
                                                                           const Factors<Depth>& b, std::uint32_t c) {
  const Format format = instruction.accumulator.format;
  const std::size_t half = instruction.depth() / 2;
  if (model.block != half) return block_result(format, model, a, b, 0, 2 * half, c);
  return block_result(format, model, a, b, half, 2 * half, block_result(format, model, a, b, 0, half, c));
}

}  // namespace halfcheck::verify::mma
