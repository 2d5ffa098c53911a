#pragma once

#include <array>
#include <atomic>
#include <boost/core/noncopyable.hpp>
#include <csignal>

namespace halfcheck::verify {

/// From now on SIGINT, SIGTERM and SIGHUP end the process at once, with the status for work that was not done.
void exit_on_interrupt();

/// While it lives, those signals set a flag instead, so that a run can stop cleanly and write what it has. A run that
/// does not, or that gets another signal a second or more later, is ended all the same.
class InterruptScope : boost::noncopyable {
 public:
  InterruptScope();
  ~InterruptScope();

  static const std::atomic<bool>& flag();

 private:
  std::array<struct sigaction, 3> previous_{};
};

}  // namespace halfcheck::verify
