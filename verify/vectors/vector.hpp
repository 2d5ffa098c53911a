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

/// The vector on a line of hex fields: operands, result, and perhaps exception flags, which are ignored. Nothing if the
/// line is blank or a comment. Throws InputError.
std::optional<Vector> parse_vector(const Operation& operation, const Lines& lines);

}  // namespace halfcheck::verify
