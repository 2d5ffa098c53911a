#pragma once

#include <algorithm>
#include <array>

#include "verify/mma/model.hpp"
#include "verify/scalar/reference/rounding.hpp"

// The model in machine words, for the host and the device. A row or a column is decoded once for all its products.
namespace halfcheck::verify::mma {

/// Those of a model that cuts its terms to between 23 and 25 bits, in one or two blocks.
struct Parameters {
  std::size_t block;
  int fraction_bits;
  int least_exponent;
  reference::Thresholds sum;

  explicit Parameters(const Model& model)
      : block(model.block),
        fraction_bits(model.fraction_bits.value()),
        least_exponent(model.least_exponent),
        sum(reference::Thresholds::of(model.sum)) {}
};

struct Factor {
  // A product with a zero never sets a block's exponent, unless the other factor is not finite.
  static constexpr int of_zero = -(1 << 12);
  static constexpr int of_not_finite = 1 << 16;

  std::uint32_t magnitude;  ///< Zero for NaN, so that it acts as an infinity times zero does.
  int exponent;
  int sign;

  /// With `fraction_bits` bits after the point.
  HALFCHECK_HOST_DEVICE static Factor of(Format format, std::uint32_t bits, int fraction_bits) {
    const int sign = format.is_negative(bits) ? -1 : 1;
    const auto fraction = static_cast<std::uint32_t>(bits & format.fraction_mask());
    const auto field = static_cast<int>((bits & format.magnitude_mask()) >> format.fraction_bits);
    if (!format.is_finite(bits)) return {fraction == 0 ? 1U : 0U, of_not_finite, sign};
    const std::uint32_t magnitude = fraction | (field != 0 ? 1U << format.fraction_bits : 0);
    return {magnitude << (fraction_bits - format.fraction_bits),
            magnitude == 0 ? of_zero : std::max(field, 1) - format.bias(), sign};
  }

  HALFCHECK_HOST_DEVICE Factor operator*(Factor other) const {
    return {magnitude * other.magnitude, exponent + other.exponent, sign * other.sign};
  }
  HALFCHECK_HOST_DEVICE bool is_finite() const { return exponent < of_not_finite / 2; }

  /// Aligned to an exponent that is no less than its own.
  HALFCHECK_HOST_DEVICE int cut_at(int top) const {
#ifdef __CUDA_ARCH__
    return sign * static_cast<int>(__funnelshift_rc(magnitude, 0, top - exponent));
#else
    return sign * static_cast<int>(magnitude >> std::min(top - exponent, 31));
#endif
  }
};

using Factors = std::array<Factor, most_products>;

/// Those of `a` are scaled so that a product has the model's fraction bits.
HALFCHECK_HOST_DEVICE inline Factor factor_of(const Instruction& instruction, const Parameters& model, bool is_a,
                                              std::uint32_t bits) {
  const Format format = instruction.as_read();
  return Factor::of(format, bits >> instruction.unread_bits,
                    is_a ? model.fraction_bits - format.fraction_bits : format.fraction_bits);
}

/// The pattern of `magnitude` × 2^`unit`. Too much is an infinity, and a zero has no sign.
HALFCHECK_HOST_DEVICE inline std::uint32_t pattern_of(Format format, const reference::Thresholds& rounding,
                                                      bool negative, std::uint32_t magnitude, int unit) {
  const auto [word, zeros] = reference::normalise(magnitude);
  const int leading = unit + 31 - static_cast<int>(zeros);
  const int exponent = std::max(leading, format.min_exponent());
  const std::uint64_t parts = std::uint64_t{word} << 32 >> std::min(31 - format.fraction_bits + exponent - leading, 63);
  const auto binades =
      static_cast<std::uint32_t>(std::min(exponent, format.max_exponent() + 1) - format.min_exponent());
  const std::uint32_t floor = (binades << format.fraction_bits) + static_cast<std::uint32_t>(parts >> 32);
  const std::uint32_t rounded =
      floor + (rounding.rounds_up(negative, floor, static_cast<std::uint32_t>(parts)) ? 1 : 0);
  if (magnitude == 0 || rounded == 0) return 0;
  return static_cast<std::uint32_t>(
      format.with_sign(negative, std::min(rounded, static_cast<std::uint32_t>(format.infinity()))));
}

[[gnu::always_inline]] HALFCHECK_HOST_DEVICE inline std::uint32_t block_result(Format format, const Parameters& model,
                                                                               const Factor* a, const Factor* b,
                                                                               std::size_t count, std::uint32_t c) {
  const Factor start = Factor::of(format, c, model.fraction_bits);
  int top = std::max(start.exponent, model.least_exponent);
  for (std::size_t k = 0; k < count; ++k) top = std::max(top, (a[k] * b[k]).exponent);
  if (top >= Factor::of_not_finite / 2) {
    const auto may_be = [](int sign, Factor term) {
      return !term.is_finite() && (term.magnitude == 0 || term.sign == sign);
    };
    bool up = may_be(1, start);
    bool down = may_be(-1, start);
    for (std::size_t k = 0; k < count; ++k) {
      up = up || may_be(1, a[k] * b[k]);
      down = down || may_be(-1, a[k] * b[k]);
    }
    return static_cast<std::uint32_t>(up && down ? format.canonical_nan() : format.with_sign(down, format.infinity()));
  }
  // A term is below 2^27, so the whole sum may need 33 bits with its sign.
  std::array<int, 2> halves{start.cut_at(top), 0};
  for (std::size_t k = 0; k < count; ++k) halves[k % 2] += (a[k] * b[k]).cut_at(top);
  const std::int64_t sum = std::int64_t{halves[0]} + halves[1];
  return pattern_of(format, model.sum, sum < 0, static_cast<std::uint32_t>(sum < 0 ? -sum : sum),
                    top - model.fraction_bits);
}

[[gnu::always_inline]] HALFCHECK_HOST_DEVICE inline std::uint32_t expected(const Instruction& instruction,
                                                                           const Parameters& model, const Factors& a,
                                                                           const Factors& b, std::uint32_t c) {
  const Format format = instruction.accumulator.format;
  const std::size_t half = instruction.depth() / 2;
  // Each count is a constant, so that device code keeps the factors in registers.
  if (model.block != half) return block_result(format, model, a.data(), b.data(), 2 * half, c);
  const std::uint32_t first = block_result(format, model, a.data(), b.data(), half, c);
  return block_result(format, model, a.data() + half, b.data() + half, half, first);
}

}  // namespace halfcheck::verify::mma
