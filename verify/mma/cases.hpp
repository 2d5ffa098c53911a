#pragma once

#include <algorithm>

#include "verify/mma/reference.hpp"
#include "verify/numbers/seeded.hpp"

// The operands of the audit, as tiles of a matrix product. Stored reports hold digests, so these can never change.
namespace halfcheck::verify::mma {

enum class Suite : std::uint8_t {
  pairs,  ///< One product among zeros, so that all its bits show.
  sums,
};

struct Cases {
  Suite suite = Suite::sums;
  std::uint64_t seed = 0;
};

/// Small choices, from the bits of one draw.
class Choices {
 public:
  HALFCHECK_HOST_DEVICE explicit Choices(std::uint64_t bits) : bits_(bits) {}

  HALFCHECK_HOST_DEVICE int of(int bits) {
    const auto chosen = static_cast<int>(bits_ & ((1U << bits) - 1));
    bits_ >>= bits;
    return chosen;
  }
  HALFCHECK_HOST_DEVICE int between(int low, int high) { return low + (of(10) * (high - low + 1) >> 10); }

 private:
  std::uint64_t bits_;
};

/// How the values of one matrix of a tile are drawn.
struct Distribution {
  int top = 0;               ///< The greatest exponent.
  std::uint32_t spread = 0;  ///< How far below it one may be. One less than a power of two.
  std::uint32_t cleared = 0;
  std::uint32_t set = 0;
  std::uint32_t zeros = 0;  ///< The odds on a zero. One less than a power of two.
  bool has_not_finite = false;

  Distribution() = default;
  HALFCHECK_HOST_DEVICE Distribution(Format format, int exponent, Choices choose) : top(exponent) {
    spread = (1U << choose.between(0, 5)) - 1;
    const auto fraction = static_cast<std::uint32_t>(format.fraction_mask());
    const std::uint32_t tail = fraction >> choose.between(0, format.fraction_bits - 1);
    // Short fractions make ties, and ones make carries.
    const int form = choose.of(2);
    cleared = form == 0 ? tail : 0;
    set = form == 1 ? fraction & ~(tail >> 1) : 0;
    const int signs = choose.of(2);
    (signs == 0 ? cleared : set) |= signs < 2 ? static_cast<std::uint32_t>(format.sign_mask()) : 0;
    const int density = choose.of(4);
    zeros = density == 0 ? 255 : (density < 4 ? (1U << density) - 1 : 0);
    has_not_finite = choose.of(6) == 0;
  }

  HALFCHECK_HOST_DEVICE std::uint32_t pattern(Format format, std::uint64_t drawn) const {
    const std::uint32_t bits = (static_cast<std::uint32_t>(drawn) & ~cleared) | set;
    const auto more = static_cast<std::uint32_t>(drawn >> 32);
    const auto sign = static_cast<std::uint32_t>(bits & format.sign_mask());
    const auto fraction = static_cast<std::uint32_t>(bits & format.fraction_mask());
    if (has_not_finite && more >> 28 == 0)
      return sign | static_cast<std::uint32_t>(format.infinity()) | ((more >> 26) == 0 ? fraction : 0);
    if ((more >> 8 & zeros) != 0) return sign;
    const int field = std::min(top, format.max_exponent()) - static_cast<int>(more & spread) + format.bias();
    return sign | (field > 0 ? std::min(static_cast<std::uint32_t>(field) << format.fraction_bits | fraction,
                                        static_cast<std::uint32_t>(format.max_finite()))
                             : fraction >> (-field & 7));
  }
};

/// Each row of `a` meets each column of `b`. Cases are numbered by tile, row and column.
class Tile {
 public:
  static constexpr std::uint32_t rows = 64;
  static constexpr std::uint32_t columns = 128;
  static constexpr std::uint32_t size = rows * columns;

  /// How many tiles hold every pair of patterns once.
  HALFCHECK_HOST_DEVICE static std::uint64_t for_every_pair(const Instruction& instruction) {
    return (std::uint64_t{1} << 2 * instruction.as_read().width()) / size;
  }

  HALFCHECK_HOST_DEVICE Tile(const Instruction& instruction, Cases cases, std::uint64_t number)
      : instruction_(instruction), suite_(cases.suite), key_(draw(cases.seed, number)) {
    suite_ == Suite::pairs ? place_pairs(number) : choose_sums();
  }

  HALFCHECK_HOST_DEVICE std::uint32_t a(std::uint32_t row, std::uint32_t k) const {
    if (suite_ == Suite::pairs) return k == position_ ? (first_a_ + row) << instruction_.unread_bits : 0;
    const Format format = instruction_.as_read();
    std::uint32_t bits = a_.pattern(format, drawn(size + row * most_products + twin_of(k)));
    // It cancels its twin, or in one row of four nearly does.
    if (twin_of(k) != k) bits ^= static_cast<std::uint32_t>(format.sign_mask()) | (row % 4 == 0 ? 1 : 0);
    return bits << instruction_.unread_bits;
  }

  HALFCHECK_HOST_DEVICE std::uint32_t b(std::uint32_t column, std::uint32_t k) const {
    if (suite_ == Suite::pairs) return k == position_ ? (first_b_ + column) << instruction_.unread_bits : 0;
    return b_.pattern(instruction_.as_read(), drawn(2 * size + column * most_products + twin_of(k)))
           << instruction_.unread_bits;
  }

  template <class Line>
  HALFCHECK_HOST_DEVICE std::uint32_t c(std::uint32_t element, const Line& row, const Line& column) const {
    const Format format = instruction_.accumulator.format;
    if (suite_ == Suite::pairs) return 0;
    if (!c_cancels_) return c_.pattern(format, drawn(element));
    const auto bits = std::bit_cast<std::uint64_t>(row.values[0] * column.values[0]);
    return pattern_of(format, reference::Thresholds::of(Rounding::toward_zero),
                      (row.negative ^ column.negative) % 2 == 0, static_cast<std::uint32_t>(bits >> 21) | 1U << 31,
                      static_cast<int>(bits >> 52 & 0x7ff) - 1023 - 31);
  }

 private:
  HALFCHECK_HOST_DEVICE std::uint64_t drawn(std::uint64_t n) const { return scramble(key_ + n); }

  HALFCHECK_HOST_DEVICE std::uint32_t twin_of(std::uint32_t k) const {
    const std::uint32_t twin = std::min(k, k ^ position_);
    return (twins_ >> twin & 1) != 0 ? twin : k;
  }

  /// An odd multiplier spreads a part of the pairs over all of them. Each further round moves them on by a position.
  HALFCHECK_HOST_DEVICE void place_pairs(std::uint64_t number) {
    const std::uint64_t round = for_every_pair(instruction_);
    const std::uint64_t place = number * 0x9e3779b1U % round;
    const std::uint32_t patterns = 1U << instruction_.as_read().width();
    first_a_ = static_cast<std::uint32_t>(place * rows % patterns);
    first_b_ = static_cast<std::uint32_t>(place * rows / patterns * columns);
    position_ = static_cast<std::uint32_t>((scramble(place) + number / round) % instruction_.depth());
  }

  /// The products are of like size, often at an end of the accumulator's range.
  HALFCHECK_HOST_DEVICE void choose_sums() {
    const Format operand = instruction_.as_read();
    const Format sum = instruction_.accumulator.format;
    Choices choose(drawn(3 * size));
    const int low = std::max(sum.min_exponent() - 28, 2 * operand.min_exponent());
    const int high = std::min(sum.max_exponent() + 2, 2 * operand.max_exponent());
    const int end = choose.of(2);
    const int product = choose.between(end == 0 ? high - 7 : low, end == 1 ? std::min(low + 31, high) : high);
    const int least = std::max(operand.min_exponent(), product - operand.max_exponent());
    const int most = std::min(operand.max_exponent(), product - operand.min_exponent());
    const int of_a = std::clamp(choose.between(least - (most - least) / 4, most + (most - least) / 4), least, most);
    a_ = Distribution(operand, of_a, Choices(drawn(3 * size + 1)));
    b_ = Distribution(operand, product - of_a, Choices(drawn(3 * size + 2)));

    const int start = choose.of(3);
    c_cancels_ = start == 0;
    const int of_c = start == 1 ? sum.min_exponent() + choose.of(1) * 2 * sum.bias()
                                : product + (start < 5 ? choose.between(-2, 5) : choose.between(-28, 32));
    c_ = Distribution(sum, of_c, Choices(drawn(3 * size + 3)));

    position_ = static_cast<std::uint32_t>(choose.of(5) % instruction_.depth());
    const int cancelling = choose.of(3);
    twins_ = cancelling == 0 ? ~0U : (cancelling < 3 ? choose.of(16) : 0);
  }

  Instruction instruction_;
  Suite suite_;
  std::uint64_t key_;
  std::uint32_t position_ = 0;  ///< Of the pair; or the bits in which the positions of twins differ.
  std::uint32_t first_a_ = 0;
  std::uint32_t first_b_ = 0;
  std::uint32_t twins_ = 0;  ///< The positions whose products are taken off again by their twins.
  Distribution a_;
  Distribution b_;
  Distribution c_;
  bool c_cancels_ = false;
};

}  // namespace halfcheck::verify::mma
