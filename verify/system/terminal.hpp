#pragma once

#include <ostream>
#include <string_view>

namespace halfcheck::verify {

/// Where a command writes, and what that place can show.
struct Terminal {
  std::ostream* out;
  std::ostream* err;
  bool has_colour = false;      ///< On `out`.
  bool shows_progress = false;  ///< On `err`.

  /// Standard output and error. Piped output is plain, and so is any under NO_COLOR or TERM=dumb.
  static Terminal of_process();
};

/// Empty if it is not set.
std::string_view environment_variable(const char* name);

}  // namespace halfcheck::verify
