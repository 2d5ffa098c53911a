#include "properties/patterns.hpp"

#include <bit>
#include <cmath>
#include <tuple>

#include "verify/numbers/text.hpp"
#include "verify/numbers/value.hpp"

namespace halfcheck::properties {
namespace {

using verify::Type;

/// Uniform over the whole range at any RapidCheck size. It shrinks toward `least`.
rc::Gen<std::uint64_t> between(std::uint64_t least, std::uint64_t most) {
  return rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::uint64_t>(least, most + 1));
}

rc::Gen<std::uint64_t> fraction(Format format, std::uint64_t least) {
  return rc::gen::weightedOneOf<std::uint64_t>(
      {{6, between(least, format.fraction_mask())}, {1, rc::gen::element(least, least + 1, format.fraction_mask())}});
}

/// The exponent field of a normal number, counted outward from that of 1.
rc::Gen<std::uint64_t> normal_field(Format format) {
  const auto bias = static_cast<std::uint64_t>(format.bias());
  return rc::gen::map(between(0, 2 * bias - 1),
                      [bias](std::uint64_t n) { return n % 2 == 1 ? bias + (n + 1) / 2 : bias - n / 2; });
}

rc::Gen<Pattern> assemble(Type type, rc::Gen<std::uint64_t> field, rc::Gen<std::uint64_t> fraction_bits) {
  return rc::gen::map(rc::gen::tuple(between(0, 1), std::move(field), std::move(fraction_bits)),
                      [type](const auto& parts) {
                        const auto& [sign, exponent, low] = parts;
                        return Pattern{type, (sign * type.top_bit()) | (exponent << type.format.fraction_bits) | low};
                      });
}

}  // namespace

double Pattern::value() const { return verify::to_double(type, bits); }

std::ostream& operator<<(std::ostream& stream, const Pattern& pattern) {
  return stream << verify::value_text(pattern.type, pattern.bits) << " ("
                << verify::hex_text(pattern.type, pattern.bits) << ")";
}

int pick(int least, int most) { return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1)); }

rc::Gen<Pattern> pattern_of_class(Type type, PatternClass pattern_class) {
  const Format format = type.format;
  const rc::Gen<std::uint64_t> zero = rc::gen::just<std::uint64_t>(0);
  const rc::Gen<std::uint64_t> all_ones = rc::gen::just(format.infinity() >> format.fraction_bits);
  switch (pattern_class) {
    case PatternClass::zero: return assemble(type, zero, zero);
    case PatternClass::subnormal: return assemble(type, zero, fraction(format, 1));
    case PatternClass::normal: return assemble(type, normal_field(format), fraction(format, 0));
    case PatternClass::infinity: return assemble(type, all_ones, zero);
    case PatternClass::nan: break;
  }
  return assemble(type, all_ones, fraction(format, 1));
}

rc::Gen<Pattern> finite_pattern(Type type) {
  return rc::gen::weightedOneOf<Pattern>({{1, pattern_of_class(type, PatternClass::zero)},
                                          {2, pattern_of_class(type, PatternClass::subnormal)},
                                          {7, pattern_of_class(type, PatternClass::normal)}});
}

rc::Gen<Pattern> any_pattern(Type type) {
  if (type.is_small_float())
    return rc::gen::map(between(0, type.mask()), [type](std::uint64_t bits) { return Pattern{type, bits}; });
  if (type.is_floating()) {
    return rc::gen::weightedOneOf<Pattern>({{8, finite_pattern(type)},
                                            {1, pattern_of_class(type, PatternClass::infinity)},
                                            {1, pattern_of_class(type, PatternClass::nan)}});
  }
  const auto word = rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<std::uint64_t>());
  return rc::gen::map(rc::gen::tuple(word, between(0, type.bits - 1), between(0, 1)), [type](const auto& parts) {
    const auto& [bits, shift, negative] = parts;
    const std::uint64_t magnitude = (bits & type.mask()) >> shift;
    return Pattern{type, (negative == 1 ? 0 - magnitude : magnitude) & type.mask()};
  });
}

rc::Gen<Pattern> near_tie(Type wide, Format narrow) {
  const auto parts = rc::gen::tuple(between(0, narrow.max_finite()), rc::gen::element(0, 1, -1, 2, -2), between(0, 1));
  return rc::gen::map(parts, [wide, narrow](const auto& drawn) {
    const auto& [below, offset, sign] = drawn;
    const double low = verify::to_double(narrow, below);
    const double tie =
        low + std::ldexp(1.0, std::max(std::ilogb(low), narrow.min_exponent()) - narrow.fraction_bits - 1);
    const std::uint64_t bits =
        wide.bits == 64 ? std::bit_cast<std::uint64_t>(tie) : std::bit_cast<std::uint32_t>(static_cast<float>(tie));
    return Pattern{wide, (bits + offset) | (sign * wide.top_bit())};
  });
}

}  // namespace halfcheck::properties
