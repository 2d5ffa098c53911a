#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "verify/scalar/diagnosis/overflow.hpp"
#include "verify/scalar/operation/operation.hpp"

namespace halfcheck::verify {

/// What no contract allows.
struct Quirks {
  enum class Saturation : std::uint8_t { none, of_overflow, of_infinity_too };
  enum class RawOrder : std::uint8_t { none, as_unsigned, as_signed };

  /// Every magnitude from `from` up gives `to`.
  struct Limit {
    double from;
    std::uint64_t to;
    bool spares_infinity = false;

    friend bool operator==(const Limit&, const Limit&) = default;
  };

  bool flushes_operands = false;
  bool flushes_results = false;
  Saturation saturation = Saturation::none;
  RawOrder raw_order = RawOrder::none;
  const Operation* narrows_a_double = nullptr;  ///< The result is a double first, which this then narrows.
  std::optional<Overflow> overflow{};
  // These are of conversions with a format of a byte or less.
  std::optional<Limit> limit{};
  const Operation* first_step = nullptr;  ///< It rounds the operand to 16 bits.
  const Operation* last_step = nullptr;   ///< It is done in place of the operation.

  friend bool operator==(const Quirks&, const Quirks&) = default;
};

/// Something that a subject may be computing.
struct FaultModel {
  const Operation* operation;
  Rules rules;
  Quirks quirks{};
  std::vector<std::string> departures{};  ///< From the contract, in words.
  bool is_another_operation = false;

  std::string name() const;
  Expectation expect(Packed input) const;
  bool accepts(Packed input, std::uint64_t result) const;
  /// The operation with its quirks, for a sweep. It refers to this model.
  Operation with_quirks() const;
};

struct Departure {
  std::string name;
  std::function<void(FaultModel&)> make;
};

/// A subject makes at most one departure of each kind.
using DepartureKind = std::vector<Departure>;

/// The known faults and their combinations, with the fewest departures first. The very first has none.
std::vector<FaultModel> fault_models(const Operation& operation, const Rules& rules,
                                     const std::vector<Overflow>& overflows = {});

}  // namespace halfcheck::verify
