#include "verify/scalar/domain/boundaries.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <stdexcept>

#include "verify/numbers/seeded.hpp"
#include "verify/numbers/value.hpp"
#include "verify/scalar/domain/triples.hpp"

namespace halfcheck::verify {
namespace {

constexpr std::uint64_t bit(int position) { return std::uint64_t{1} << position; }

/// Calls `visit` with each non-negative number of `format` and each midpoint, up to the step past the last.
template <class Visit>
void for_each_rounding_boundary(Format format, Visit visit) {
  const double beyond = first_beyond(format);
  for (std::uint64_t pattern = 0; pattern <= format.max_finite(); ++pattern) {
    const double value = to_double(format, pattern);
    visit(value);
    visit((value + (pattern == format.max_finite() ? beyond : to_double(format, pattern + 1))) / 2);
  }
  visit(beyond);
}

/// The pattern of a value that `source` holds exactly, by integer steps, so that no host mode can disturb it.
std::uint64_t exact_pattern(Format source, double value) {
  if (value == 0) return 0;
  const int binade = std::max(std::ilogb(value), source.min_exponent());
  const auto significand = static_cast<std::uint64_t>(std::ldexp(value, source.fraction_bits - binade));
  return (static_cast<std::uint64_t>(binade - source.min_exponent()) << source.fraction_bits) + significand;
}

std::vector<Packed> float_boundaries(Format source, Format target) {
  std::vector<Packed> inputs;
  const auto add = [&](std::uint64_t magnitude) {
    inputs.push_back(magnitude);
    inputs.push_back(magnitude | source.sign_mask());
  };
  for_each_rounding_boundary(target, [&](double value) {
    const std::uint64_t pattern = exact_pattern(source, value);
    add(pattern);
    if (pattern != 0) add(pattern - 1);
    // Each single sticky bit: every position below the boundary's last bit, and on down from the rounding bit.
    const int free_bits = std::max(std::min(std::countr_zero(pattern), source.fraction_bits), 1);
    for (int position = 0; position < free_bits; ++position) add(pattern + bit(position));
    // Just below the boundary, where a first rounding to a middle format would land on it.
    if (pattern != 0) add(pattern - bit((source.fraction_bits - target.fraction_bits) / 2));
  });
  // Every exponent, which takes in the source's subnormals, infinity and each one-bit NaN payload.
  for (std::uint64_t binade = 0; binade <= source.infinity(); binade += source.min_normal()) {
    add(binade);
    add(binade | source.fraction_mask());
    for (int position = 0; position < source.fraction_bits; ++position) add(binade | bit(position));
  }
  return inputs;
}

std::vector<Packed> integer_boundaries(Type source, Format target) {
  std::vector<Packed> inputs;
  const auto add_around = [&](std::uint64_t centre) {
    for (const std::uint64_t value : {centre - 1, centre, centre + 1}) {
      inputs.push_back(value & source.mask());
      inputs.push_back((0 - value) & source.mask());
    }
  };
  for (std::uint64_t value = 0; value <= bit(17); value += 3) add_around(value);
  for_each_rounding_boundary(target, [&](double value) {
    if (value < 0x1p17 || value >= std::ldexp(1.0, source.bits)) return;
    const auto boundary = static_cast<std::uint64_t>(value);
    for (int position = 0; position < std::countr_zero(boundary); ++position) add_around(boundary + bit(position));
  });
  // A high bit above a small number shows an operand that is cut short.
  for (int high = 0; high < source.bits; ++high) {
    for (int low = 0; low <= high; ++low) add_around(bit(high) | bit(low));
  }
  return inputs;
}

std::vector<Packed> pair_boundaries(Format format) {
  std::vector<Packed> inputs;
  const auto add = [&](std::uint64_t a, std::uint64_t b) {
    inputs.push_back(((a & 0xffff) << 16) | (b & 0xffff));
    inputs.push_back(((b & 0xffff) << 16) | (a & 0xffff));
  };
  // The square of bfloat16's 256 binades would be most of the domain. Those far from 1 and from both ends act alike.
  std::vector<std::uint64_t> edges = edge_patterns(format);
  std::erase_if(edges, [&](std::uint64_t pattern) {
    const int field = static_cast<int>((pattern & format.magnitude_mask()) >> format.fraction_bits);
    const int distance = std::min({field, std::abs(field - format.bias()), 2 * format.bias() + 1 - field});
    return distance > format.fraction_bits + 2 && (field + 1) % 16 > 1;
  });
  for (const std::uint64_t a : edges) {
    for (const std::uint64_t b : edges) add(a, b);
  }
  // Every pattern meets itself, its neighbour and the addend that makes a tie, with either sign; and, in turn, one
  // of the special values. Their number is odd, so each meets patterns with every run of low bits.
  const std::array specials{std::uint64_t{0},
                            format.sign_mask(),
                            std::uint64_t{1},
                            format.one(),
                            format.max_finite(),
                            format.infinity(),
                            format.sign_mask() | format.infinity(),
                            format.infinity() + 1,
                            format.sign_mask() | format.one()};
  for (std::uint64_t a = 0; a <= 0xffff; ++a) {
    const std::uint64_t half_ulp = a - static_cast<std::uint64_t>(format.fraction_bits + 1) * format.min_normal();
    for (const std::uint64_t b : {a, a + 1, half_ulp & ~format.fraction_mask()}) {
      add(a, b);
      add(a, b ^ format.sign_mask());
    }
    add(a, specials.at(a % specials.size()));
  }
  return inputs;
}

Packed aimed_input(Type source, Format target, Draws& draws) {
  const std::uint64_t bits = draws.next() & source.mask();
  if (!source.is_floating()) {
    const std::uint64_t magnitude = bits >> draws.below(source.bits);
    return draws.below(2) == 0 ? magnitude : (0 - magnitude) & source.mask();
  }
  const Format format = source.format;
  const int lowest = std::max(format.bias() + target.min_exponent() - target.fraction_bits - 3, 0);
  const int highest = std::min(format.bias() + target.max_exponent() + 1, 2 * format.bias());
  const std::uint64_t field = lowest + draws.below(highest - lowest + 1);
  return (bits & ~format.infinity()) | (field << format.fraction_bits);
}

}  // namespace

std::vector<std::uint64_t> edge_patterns(Format format) {
  std::vector<std::uint64_t> patterns;
  const auto add = [&](std::uint64_t magnitude) {
    patterns.push_back(magnitude);
    patterns.push_back(magnitude | format.sign_mask());
  };
  for (std::uint64_t binade = 0; binade <= format.infinity(); binade += format.min_normal()) {
    add(binade);
    add(binade + 1);
    add(binade | format.fraction_mask());
  }
  for (int position = 1; position < format.fraction_bits; ++position) {
    add(bit(position));
    add(format.infinity() | bit(position));
  }
  return patterns;
}

std::vector<Packed> boundary_inputs(const Signature& signature) {
  const Type first = signature.operands[0];
  if (signature.arity == 3) return triple_boundaries(first.format);
  if (signature.arity == 2 && first.bits == 16) return pair_boundaries(first.format);
  if (signature.arity == 1 && signature.result.is_floating() && first.bits > signature.result.bits) {
    const Format target = signature.result.format;
    return first.is_floating() ? float_boundaries(first.format, target) : integer_boundaries(first, target);
  }
  throw std::invalid_argument("no boundary inputs are defined for this signature");
}

void draw_sample(const Signature& signature, std::uint64_t seed, std::span<Packed> inputs) {
  Draws draws(seed);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (signature.arity == 1 && i % 4 != 0) {
      inputs[i] = aimed_input(signature.operands[0], signature.result.format, draws);
    } else if (signature.arity == 3 && i % 8 != 0) {
      inputs[i] = aimed_triple(signature.operands[0].format, draws);
    } else {
      inputs[i] = draws.next() >> (64 - signature.input_bits());
    }
  }
}

}  // namespace halfcheck::verify
