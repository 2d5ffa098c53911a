#include "verify/system/terminal.hpp"

#include <cstdlib>
#include <iostream>

#include <unistd.h>

namespace halfcheck::verify {

std::string_view environment_variable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): read before any thread starts
  return value == nullptr ? "" : value;
}

Terminal Terminal::of_process() {
  const bool interactive = isatty(STDOUT_FILENO) != 0 && environment_variable("TERM") != "dumb";
  return {.out = &std::cout,
          .err = &std::cerr,
          .has_colour = interactive && environment_variable("NO_COLOR").empty(),
          .shows_progress = interactive && isatty(STDERR_FILENO) != 0};
}

}  // namespace halfcheck::verify
