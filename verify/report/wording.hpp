#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// Text for people and for their shells.
namespace halfcheck::verify {

/// The user's text with control characters spelt out, so that a message stays on one line and moves no cursor.
std::string printable(std::string_view text);

/// `text` as one word of a POSIX shell.
std::string shell_word(std::string_view text);

/// halfcheck with `arguments`, for a POSIX shell.
std::string shell_command(const std::vector<std::string>& arguments);

/// "4,294,967,296"
std::string grouped(std::uint64_t count);

}  // namespace halfcheck::verify
