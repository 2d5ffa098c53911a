#pragma once

#include <array>
#include <cstdint>

#include "verify/numbers/contract.hpp"
#include "verify/numbers/signature.hpp"

namespace halfcheck::verify {

/// The patterns of a type whose values lie in a range: a run without the top bit, and a run with it.
struct PatternsInRange {
  std::array<std::uint64_t, 2> firsts{};
  std::array<std::uint64_t, 2> counts{};

  PatternsInRange() = default;
  PatternsInRange(Type type, const OperandRange& range);

  /// It may be 2^64.
  double size() const { return static_cast<double>(counts[0]) + static_cast<double>(counts[1]); }
  std::uint64_t at(std::uint64_t index) const {
    return index < counts[0] ? firsts[0] + index : firsts[1] + (index - counts[0]);
  }
};

double count_in_range(const Signature& signature, const OperandRange& range);
bool is_in(const OperandRange& range, const Signature& signature, Packed input);

}  // namespace halfcheck::verify
