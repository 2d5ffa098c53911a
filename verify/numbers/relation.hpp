#pragma once

#include <cstdint>
#include <string_view>

namespace halfcheck::verify {

/// Any two numbers stand in exactly one of the four basic relations; a predicate is the set in which it is true.
/// The names are CUDA's: a final `u` means "or unordered". So `ne` is ordered, and C++'s `!=` is `neu`.
// NOLINTNEXTLINE(readability-enum-initial-value): the values are bit sets
enum class Relation : std::uint8_t { lt = 1, eq, le, gt, ne, ge, unordered = 8, ltu, equ, leu, gtu, neu, geu };

constexpr bool includes(Relation predicate, Relation basic) {
  return (static_cast<unsigned>(predicate) & static_cast<unsigned>(basic)) != 0;
}

constexpr std::string_view name_of(Relation relation) {
  switch (relation) {
    case Relation::lt: return "lt";
    case Relation::eq: return "eq";
    case Relation::le: return "le";
    case Relation::gt: return "gt";
    case Relation::ne: return "ne";
    case Relation::ge: return "ge";
    case Relation::ltu: return "ltu";
    case Relation::equ: return "equ";
    case Relation::leu: return "leu";
    case Relation::gtu: return "gtu";
    case Relation::neu: return "neu";
    case Relation::geu: return "geu";
    case Relation::unordered: break;
  }
  return "unordered";
}

/// The four operations that return one of two operands. Those with `nan` return NaN if either operand is one; the
/// others only if both are.
enum class Extremum : std::uint8_t { min, max, min_nan, max_nan };

constexpr bool takes_greater(Extremum extremum) { return extremum == Extremum::max || extremum == Extremum::max_nan; }
constexpr bool propagates_nan(Extremum extremum) {
  return extremum == Extremum::min_nan || extremum == Extremum::max_nan;
}

/// How the quotient is rounded: as by IEEE 754's remainder, C's fmod, and Python's %.
enum class Remainder : std::uint8_t { nearest, truncated, floored };

}  // namespace halfcheck::verify
