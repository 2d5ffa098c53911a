#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

// Text for people and for their shells.
namespace halfcheck::verify {

/// The user's text with control characters spelt out, so that a message stays on one line and moves no cursor.
std::string printable(std::string_view text);

/// `text` with `to` for each `from`.
std::string replaced(std::string_view text, std::string_view from, std::string_view to);

/// `text` as one word of a POSIX shell.
std::string shell_word(std::string_view text);

/// Adds to a list of the form "a | b" whatever it lacks of another.
void add_if_new(std::string& values, const std::string& value);

/// "4,294,967,296"
std::string grouped(std::uint64_t count);

inline bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

/// Whether `text` contains any of `parts`.
inline bool mentions(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return text.find(part) != std::string_view::npos; });
}

}  // namespace halfcheck::verify
