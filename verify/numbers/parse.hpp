#pragma once

#include <cstdint>
#include <string>

#include "verify/numbers/type.hpp"

namespace halfcheck::verify {

struct ParsedNumber {
  std::uint64_t bits = 0;
  bool rounded = false;  ///< The text names a value that the type does not hold; this is the nearest.
};

/// Reads bits ("0x3c01") or a value ("1.5", "-inf", "0x1p-24", "-7"). Throws std::invalid_argument with the cause.
ParsedNumber parse_number(Type type, const std::string& text);

}  // namespace halfcheck::verify
