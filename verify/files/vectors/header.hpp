#pragma once

#include <cstddef>

#include "verify/files/vectors/columns.hpp"
#include "verify/files/vectors/lines.hpp"

// The row of column names that a spreadsheet or a script puts before its vectors.
namespace halfcheck::verify {

enum class Header : char {
  none,
  title,  ///< Too few words to name the columns.
  words,
  letters,  ///< Such as `a,b,c`, which is hex too.
};

/// Which the current line is. A mistyped vector is none. Throws UsageError if the names show that the columns are not
/// the operands, a result and flags, in that order.
Header header_in(const Lines& lines, const Columns& columns);

}  // namespace halfcheck::verify
