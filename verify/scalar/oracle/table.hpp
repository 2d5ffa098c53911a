#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <vector>

#include "verify/numbers/type.hpp"
#include "verify/scalar/oracle/unary.hpp"

namespace halfcheck::verify::oracle {

/// The values of a function on all patterns of a 16-bit float. Each is worked out when it is first asked for, by
/// whichever thread asks.
///
/// An entry is the true value if that has at most `kept_bits` bits, and otherwise those bits and then a set one. So it
/// rounds to a 16-bit format as the true value does, in every mode, and measures errors to 2^-29 ULP. A value far
/// beyond the range of bfloat16, at either end, stands as another such value.
class Table {
 public:
  static constexpr int kept_bits = 40;

  Table(Unary function, Type operand) : function_(function), operand_(operand) {}

  double at(std::uint16_t pattern) const;

 private:
  Unary function_;
  Type operand_;
  mutable std::once_flag allocated_;
  /// The complement of each double's bits, so that zero, which would be a NaN that no entry is, means "not yet".
  mutable std::vector<std::atomic<std::uint64_t>> entries_;
};

}  // namespace halfcheck::verify::oracle
