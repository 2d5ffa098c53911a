#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "verify/scalar/operation/operation.hpp"
#include "verify/scalar/oracle/unary.hpp"

namespace halfcheck::verify {

/// A step of a textbook formula that overflows although the result does not.
struct Overflow {
  enum class Outcome : std::uint8_t { zero, infinity, nan };

  Unary function;
  const char* step;
  double (*value)(double operand);
  Outcome outcome;   ///< What the result then is. It keeps the right one's sign.
  Format held_in{};  ///< Of the step.

  std::string name() const;
  bool happens(Format format, std::uint64_t operand) const;
  std::uint64_t result(Format format, std::uint64_t right) const;
  /// For each sign, the operand nearest to zero at which it happens.
  std::vector<std::uint64_t> onsets(Format format) const;

  friend bool operator==(const Overflow&, const Overflow&) = default;
};

/// Those that an implementation of `operation` may have.
std::vector<Overflow> overflows_of(const Operation& operation);

}  // namespace halfcheck::verify
