#pragma once

#include <cstdint>
#include <stdexcept>

namespace halfcheck::verify {

enum class ExitStatus : std::uint8_t { ok = 0, failed = 1, usage = 2, not_done = 3 };

/// Wrong usage or a bad input file. That is the user's to mend, so it ends a run without a report. The message is one
/// line, and names the cause.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace halfcheck::verify
