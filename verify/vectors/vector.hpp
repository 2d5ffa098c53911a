#pragma once

#include <cstdint>
#include <optional>

#include "verify/operation/operation.hpp"
#include "verify/vectors/lines.hpp"

namespace halfcheck::verify {

/// One case with the result that something else computed for it.
struct Vector {
  Packed input = 0;
  std::uint64_t result = 0;
  std::uint64_t line = 0;
};

/// Reads the lines of one file. Each holds hex fields: operands, result, and perhaps exception flags, which are
/// ignored.
class VectorParser {
 public:
  explicit VectorParser(const Operation& operation) : operation_(&operation) {}

  /// Nothing if the line is blank or a comment. Throws InputError.
  std::optional<Vector> parse(const Lines& lines);

 private:
  const Operation* operation_;
  // How long these fields were on the last line that had flags.
  std::size_t result_length_ = 0;
  std::size_t flags_length_ = 0;
};

}  // namespace halfcheck::verify
