#pragma once

#include <cstdint>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

namespace halfcheck::cli {

/// Where a command writes, and what that place can show.
struct Terminal {
  enum class Colour : std::uint8_t { red = 31, green = 32, yellow = 33 };

  std::ostream* out;
  std::ostream* err;
  bool has_colour = false;      ///< On `out`.
  bool shows_progress = false;  ///< On `err`.

  /// Standard output and error. Piped output is plain, and so is any under NO_COLOR or TERM=dumb.
  static Terminal of_process();

  std::string paint(Colour colour, std::string_view text) const;
};

/// Empty if it is not set.
std::string_view environment_variable(const char* name);

/// The user's text with control characters spelt out, so that a message stays on one line and moves no cursor.
std::string printable(std::string_view text);

/// `text` as one word of a POSIX shell.
std::string shell_word(std::string_view text);

/// halfcheck with `arguments`, for a POSIX shell.
std::string shell_command(const std::vector<std::string>& arguments);

/// "4,294,967,296"
std::string grouped(std::uint64_t count);

}  // namespace halfcheck::cli
