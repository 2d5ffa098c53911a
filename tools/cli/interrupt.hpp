#pragma once

#include <array>
#include <atomic>
#include <csignal>

namespace halfcheck::cli {

/// While it lives, SIGINT, SIGTERM and SIGHUP set a flag instead of ending the process, so that a run can stop
/// cleanly and write what it has. Another one, a second or more later, ends the process at once.
class InterruptScope {
 public:
  InterruptScope();
  InterruptScope(const InterruptScope&) = delete;
  InterruptScope& operator=(const InterruptScope&) = delete;
  InterruptScope(InterruptScope&&) = delete;
  InterruptScope& operator=(InterruptScope&&) = delete;
  ~InterruptScope();

  static const std::atomic<bool>& flag();

 private:
  std::array<struct sigaction, 3> previous_{};
};

}  // namespace halfcheck::cli
