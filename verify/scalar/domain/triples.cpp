#include "verify/scalar/domain/triples.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>

namespace halfcheck::verify {
namespace {

constexpr Packed triple(std::uint64_t a, std::uint64_t b, std::uint64_t c) {
  return ((a & 0xffff) << 32) | ((b & 0xffff) << 16) | (c & 0xffff);
}

/// `significand` * 2^`exponent`.
struct Magnitude {
  std::uint64_t significand;
  int exponent;

  int binade() const { return exponent + static_cast<int>(std::bit_width(significand)) - 1; }
};

/// Builds one triple. It works in integers, so that the domain is the same in every floating-point mode, and no
/// call has two arguments that draw, since compilers evaluate them in different orders.
class TripleMaker {
 public:
  TripleMaker(Format format, Draws& draws) : format_(format), precision_(format.fraction_bits + 1), draws_(&draws) {}

  Packed make() {
    switch (between(0, 5)) {
      case 0: return cancelling();
      case 1: return tied_product();
      case 2: return addend_completes_tie();
      case 3: return overlapping();
      default: return product_near_half_ulp();
    }
  }

 private:
  /// The addend is the product, negated and rounded, or a neighbour of that.
  Packed cancelling() {
    const auto [a, b] = any_factors(any_binade());
    return with_signs(a, b, nudged(pattern(product(a, b))), true);
  }

  /// The product is a tie, or one bit short of or beyond it, and the addend is anywhere below its last place.
  Packed tied_product() {
    const int width = between(2, precision_);
    const int other_width = std::min(precision_ + between(1, 2) - width, precision_);
    const std::uint64_t first = significand(width) | 1;
    const std::uint64_t second = significand(other_width) | 1;
    const auto [a, b] = factors(any_binade(), first, second);
    const std::uint64_t c = any_pattern(product(a, b).binade() - precision_ - between(0, 60));
    return with_signs(a, b, c, coin());
  }

  /// The addend is the distance from the product to the tie in its own last place, or a neighbour of that.
  Packed addend_completes_tie() {
    const auto [a, b] = any_factors(any_binade());
    const Magnitude exact = product(a, b);
    const int dropped = std::clamp(last_place(exact.binade()) - exact.exponent, 1, 40);
    const std::uint64_t half = std::uint64_t{1} << (dropped - 1);
    const std::uint64_t rest = exact.significand & (2 * half - 1);
    return with_signs(a, b, nudged(pattern({std::max(rest, half) - std::min(rest, half), exact.exponent})),
                      rest > half);
  }

  /// The two terms share some places.
  Packed overlapping() {
    const int binade = any_binade();
    const auto [a, b] = any_factors(binade);
    const std::uint64_t c = any_pattern(binade + between(-2 * precision_ - 2, precision_ + 2));
    return with_signs(a, b, c, coin());
  }

  /// The product is as near as a pair of factors gets to a small odd number of half-units of the addend's last place.
  Packed product_near_half_ulp() {
    const int addend_binade = std::min(any_binade(), format_.bias());
    const std::uint64_t c = any_pattern(addend_binade);
    const auto halves = static_cast<std::uint64_t>(2 * std::max(between(-4, 7), 0) + 1);
    const std::uint64_t first = significand(precision_);
    const std::uint64_t quotient = (halves << 40) / first;
    const std::uint64_t second =
        (quotient >> (static_cast<int>(std::bit_width(quotient)) - precision_)) + between(0, 1);
    const int width = static_cast<int>(std::bit_width(first * second));
    const bool short_of_power = halves == 1 && (first * second) >> (width - 2) == 3;
    const int binade = Magnitude{halves, last_place(addend_binade) - 1}.binade() - (short_of_power ? 1 : 0);
    const auto [a, b] = factors(binade, first, second);
    return with_signs(a, b, c, coin());
  }

  std::pair<std::uint64_t, std::uint64_t> any_factors(int binade) {
    const std::uint64_t first = significand(precision_);
    return factors(binade, first, significand(precision_));
  }

  /// Two patterns with these significands, if the range allows, whose product lies in `binade`.
  std::pair<std::uint64_t, std::uint64_t> factors(int binade, std::uint64_t first, std::uint64_t second) {
    const int carry =
        static_cast<int>(std::bit_width(first * second) + 1 - std::bit_width(first) - std::bit_width(second));
    const int total = binade - carry;
    const int lowest = format_.min_exponent() - 2;
    const int from = std::max(lowest, total - format_.bias());
    const int share = between(from, std::max(from, std::min(format_.bias(), total - lowest)));
    return {pattern(first, share), pattern(second, total - share)};
  }

  Packed with_signs(std::uint64_t a, std::uint64_t b, std::uint64_t c, bool terms_are_opposed) {
    const bool a_negative = coin();
    const bool b_negative = coin();
    const bool c_negative = (a_negative != b_negative) != terms_are_opposed;
    const std::uint64_t sign = format_.sign_mask();
    return triple(a | (a_negative ? sign : 0), b | (b_negative ? sign : 0), c | (c_negative ? sign : 0));
  }

  int last_place(int binade) const { return std::max(binade, format_.min_exponent()) - format_.fraction_bits; }

  /// Truncated, and held to the finite range.
  std::uint64_t pattern(Magnitude value) const {
    if (value.significand == 0) return 0;
    if (value.binade() > format_.bias()) return format_.max_finite();
    const int unit = last_place(value.binade());
    const int shift = value.exponent - unit;
    const std::uint64_t kept = shift >= 0 ? value.significand << shift : value.significand >> std::min(-shift, 63);
    return static_cast<std::uint64_t>(unit - last_place(format_.min_exponent())) * format_.min_normal() + kept;
  }
  /// Never zero.
  std::uint64_t pattern(std::uint64_t bits, int binade) const {
    return std::max<std::uint64_t>(pattern({bits, binade + 1 - static_cast<int>(std::bit_width(bits))}), 1);
  }

  Magnitude magnitude(std::uint64_t bits) const {
    const std::uint64_t field = std::max<std::uint64_t>(bits >> format_.fraction_bits, 1);
    return {bits - (field - 1) * format_.min_normal(), last_place(static_cast<int>(field) - format_.bias())};
  }
  Magnitude product(std::uint64_t a, std::uint64_t b) const {
    return {magnitude(a).significand * magnitude(b).significand, magnitude(a).exponent + magnitude(b).exponent};
  }

  /// Draws are taken 16 bits at a time, since no choice here needs more.
  int between(int low, int high) {
    if (pieces_left_ == 0) {
      pieces_ = draws_->next();
      pieces_left_ = 4;
    }
    const auto piece = static_cast<int>((pieces_ >> (16 * --pieces_left_)) & 0xffff);
    return low + ((piece * (high - low + 1)) >> 16);
  }
  bool coin() { return between(0, 1) == 1; }
  std::uint64_t significand(int width) { return between(1 << (width - 1), (1 << width) - 1); }
  std::uint64_t any_pattern(int binade) { return pattern(significand(precision_), binade); }
  /// From below the least subnormal to the first binade that overflows. A quarter lie near one end or the other.
  int any_binade() {
    const int lowest = format_.min_exponent() - precision_ - 1;
    const int region = between(0, 7);
    if (region == 0) return between(lowest, format_.min_exponent() + 1);
    return between(region == 1 ? format_.bias() - 1 : lowest, format_.bias() + 1);
  }
  std::uint64_t nudged(std::uint64_t bits) { return std::max<std::uint64_t>(bits + between(0, 2), 1) - 1; }

  Format format_;
  int precision_;
  Draws* draws_;
  std::uint64_t pieces_ = 0;
  int pieces_left_ = 0;
};

}  // namespace

std::vector<Packed> triple_boundaries(Format format) {
  const std::uint64_t one = format.one();
  const std::uint64_t normal = format.min_normal();
  const std::uint64_t infinity = format.infinity();
  std::vector<std::uint64_t> specials;
  for (const std::uint64_t magnitude :
       {std::uint64_t{0}, std::uint64_t{1}, std::uint64_t{3}, normal - 1, normal, normal + 1, format.epsilon() - normal,
        format.epsilon(), one - normal, one - 1, one, one + 1, one + normal / 2, one + normal, infinity - normal,
        infinity - 1, infinity, infinity + 1, format.canonical_nan()}) {
    specials.push_back(magnitude);
    specials.push_back(magnitude | format.sign_mask());
  }
  std::vector<Packed> inputs;
  for (const std::uint64_t a : specials) {
    for (const std::uint64_t b : specials) {
      for (const std::uint64_t c : specials) inputs.push_back(triple(a, b, c));
    }
  }
  for (std::uint64_t pattern = 0; pattern <= 0xffff; ++pattern) {
    inputs.push_back(triple(pattern, one, format.sign_mask()));
    inputs.push_back(triple(one, pattern, format.sign_mask()));
    inputs.push_back(triple(0, one, pattern));
    inputs.push_back(triple(pattern, one, pattern ^ format.sign_mask()));
  }
  return inputs;
}

Packed aimed_triple(Format format, Draws& draws) { return TripleMaker(format, draws).make(); }

}  // namespace halfcheck::verify
