#pragma once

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

/// "4,294,967,296"
std::string grouped(std::uint64_t count);

}  // namespace halfcheck::verify
