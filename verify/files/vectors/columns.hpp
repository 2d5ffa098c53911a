#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "verify/numbers/type.hpp"

namespace halfcheck::verify {

/// What each line of a file of vectors holds.
struct Columns {
  static constexpr std::size_t most = 66;

  std::string_view operation;
  std::vector<Type> operands;
  Type result;
  /// For a dot product: the length of `a` and of `b`, which `c` follows. Its lines have no exception flags.
  std::size_t depth = 0;

  std::size_t arity() const { return operands.size(); }
  Type type_of(std::size_t column) const { return column < arity() ? operands[column] : result; }
};

}  // namespace halfcheck::verify
