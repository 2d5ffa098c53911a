#pragma once

#include <stdexcept>

#include "verify/report/exit_status.hpp"

namespace halfcheck::cli {

using verify::ExitStatus;

/// Wrong usage or a bad input file. The message is one line, and names the cause.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace halfcheck::cli
