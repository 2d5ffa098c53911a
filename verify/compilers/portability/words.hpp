#pragma once

#include <algorithm>
#include <initializer_list>
#include <string_view>

namespace halfcheck::verify::portability {

inline bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

/// Whether `text` contains any of `parts`.
inline bool mentions(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return text.find(part) != std::string_view::npos; });
}

}  // namespace halfcheck::verify::portability
