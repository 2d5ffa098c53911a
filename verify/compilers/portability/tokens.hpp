#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace halfcheck::verify::portability {

struct Token {
  /// A string or a character is one `quoted` token without its text; `symbol` is `::` or a single character.
  /// `unclosed` names what hides the rest of the file.
  enum class Kind : char { name, number, quoted, symbol, unclosed };
  Kind kind = Kind::symbol;
  std::string text{};
  int line = 0;
};

/// The code of a C++ source, less its comments and what `#if 0` hides. A directive ends in a `;`, like a statement.
std::vector<Token> tokens_of(std::string_view source);

}  // namespace halfcheck::verify::portability
