#pragma once

#include <bit>

#include "verify/tensor/formula/reduction.hpp"

// The ball of a dot product, on the host and on the device. docs/contractions.md derives it.
namespace halfcheck::verify::formula {

/// The largest power of two that divides it for certain.
HALFCHECK_HOST_DEVICE inline double grain_of(Ball ball) {
  if (ball.radius != 0) return 0;
  const double size = std::abs(ball.value);
  const auto bits = std::bit_cast<std::uint64_t>(size);
  if (bits << 12 == 0) return size == 0 ? HUGE_VAL : size;
  return size - std::bit_cast<double>(bits & (bits - 1));
}

/// What the bound needs to know of one row of an operand.
struct Factors {
  double count = 0;  ///< Of those that may be other than zero.
  double largest = 0;
  double least = HUGE_VAL;
  double grain = HUGE_VAL;
  bool are_ordinary = true;

  HALFCHECK_HOST_DEVICE void add(Ball ball) {
    if (!ball.is_ordinary()) {
      are_ordinary = false;
    } else if (ball.reach() != 0) {
      merge({1, ball.reach(), std::abs(ball.value) - ball.radius, grain_of(ball)});
    }
  }

  HALFCHECK_HOST_DEVICE void merge(const Factors& other) {
    *this = {count + other.count, std::max(largest, other.largest), std::min(least, other.least),
             std::min(grain, other.grain), are_ordinary && other.are_ordinary};
  }
};

/// Sums over the products of two rows: of their values, of those values' magnitudes, and of their reaches.
struct DotSums {
  double value = 0;
  double magnitude = 0;
  double reach = 0;
};

/// For each batch, every row of `a` with every row of `b`.
struct Contraction {
  const Ball* a;
  const Ball* b;
  const Ball* starts;  ///< For each result, what a kernel may have begun its sum with. It may be null.
  std::size_t batches;
  std::size_t rows;     ///< Of `a`, in one batch.
  std::size_t columns;  ///< The rows of `b`.
  std::size_t length;
  std::uint64_t depth;
  double least_normal;  ///< Of the type in which the factors may meet.
  bool has_short_accumulator;

  /// The result at `place`. `row` and `column` count through all the batches, as the Factors do.
  HALFCHECK_HOST_DEVICE Ball total(std::size_t place, std::size_t row, std::size_t column, DotSums sums,
                                   const Factors& of_a, const Factors& of_b) const {
    if (!of_a.are_ordinary || !of_b.are_ordinary)
      return special(a + row * length, b + column * length, of_a.largest * of_b.largest);
    if (sums.reach == 0) return {0, 0};
    const Ball start = starts != nullptr && starts[place].is_ordinary() ? starts[place] : Ball{};
    const double spread = std::max(sums.reach - sums.magnitude, 0.0);
    // A tensor core aligns a subnormal factor as if it were normal.
    const double hidden = least_normal * ((of_a.least < least_normal ? of_b.largest : 0) +
                                          (of_b.least < least_normal ? of_a.largest : 0));
    // No partial sum exceeds that of the positive terms, or that of the negative ones.
    const double peak = (sums.magnitude + std::abs(sums.value)) / 2 + spread + start.reach() + hidden;
    const double terms = std::min(of_a.count, of_b.count);
    const double deepest = std::min(static_cast<double>(depth), terms);
    double first_order = 2 * unit * (deepest + (start.reach() != 0 ? 2 : 1));
    // Each term is cut, and so is the sum of each 32. The parts of a split sum may have either sign, and add in
    // float32.
    if (has_short_accumulator) {
      const double cuts =
          deepest +
          std::min(deepest, std::ceil(std::min(static_cast<double>(depth), static_cast<double>(length)) / 32)) + 1;
      first_order = short_unit * cuts * (depth < length ? 2 : 1) + 2 * unit * terms;
    }
    if (peak > 0x1p120 || first_order >= 0.5) return Ball::unknown(sums.value);
    const double grain = std::min(of_a.grain * of_b.grain, grain_of(start));
    if (grain >= flush && peak < grain / (has_short_accumulator ? short_unit : unit)) return {sums.value, 0};
    return {sums.value, (spread + peak * first_order / (1 - first_order) + terms * flush) * margin};
  }

 private:
  static constexpr double short_unit = 0x1p-13;

  /// Some factor is not ordinary, and no product of two that are exceeds `largest`.
  [[gnu::noinline]] HALFCHECK_HOST_DEVICE Ball special(const Ball* one, const Ball* other, double largest) const {
    BallSum sum;
    for (std::size_t k = 0; k < length && !sum.has_nan && !sum.is_open; ++k) {
      if (!one[k].is_ordinary() || !other[k].is_ordinary()) sum.add(step_of(Step::weigh, one[k], other[k]));
    }
    const Ball found = sum.total(depth);
    const bool is_certain = std::isinf(found.value) && largest * static_cast<double>(length) < 0x1p120;
    return is_certain || found.is_certain_nan() ? found : Ball::unknown(found.value);
  }
};

/// On the host.
void contract(const Contraction& contraction, int threads, Ball* out);

}  // namespace halfcheck::verify::formula
