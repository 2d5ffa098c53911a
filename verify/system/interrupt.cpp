#include "verify/system/interrupt.hpp"

#include <cstdint>
#include <cstdlib>
#include <ctime>

#include <unistd.h>

#include "verify/system/errors.hpp"

namespace halfcheck::verify {
namespace {

constexpr std::array signals{SIGINT, SIGTERM, SIGHUP};
constexpr unsigned seconds_to_stop = 10;

// NOLINTBEGIN(cppcoreguidelines-avoid-non-const-global-variables): a signal handler can reach nothing else
std::atomic<bool> interrupted{false};
std::atomic<std::int64_t> first_signal_ms{0};
// NOLINTEND(cppcoreguidelines-avoid-non-const-global-variables)

void exit_now(int /*signal*/) { std::_Exit(static_cast<int>(ExitStatus::not_done)); }

/// `timeout` and job runners signal the process and then its group, so a prompt repeat must not lose the report.
/// A later one leaves two seconds, in which child processes are ended.
void ask_to_stop(int /*signal*/) {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  const std::int64_t ms = now.tv_sec * 1000 + now.tv_nsec / 1000000 + 1;
  std::int64_t first = 0;
  static_cast<void>(std::signal(SIGALRM, exit_now));
  if (first_signal_ms.compare_exchange_strong(first, ms)) {
    alarm(seconds_to_stop);
  } else if (ms - first >= 1000) {
    const unsigned left = alarm(2);
    if (left == 1) alarm(left);
  }
  interrupted = true;
}

/// System calls are not restarted, so a wait for a pipe ends too.
std::array<struct sigaction, 3> handle_with(void (*handler)(int)) {
  std::array<struct sigaction, 3> previous{};
  struct sigaction action{};
  action.sa_handler = handler;
  for (std::size_t i = 0; i < signals.size(); ++i) {
    sigaction(signals.at(i), nullptr, &previous.at(i));
    const bool under_nohup = signals.at(i) == SIGHUP && previous.at(i).sa_handler == SIG_IGN;
    if (!under_nohup) sigaction(signals.at(i), &action, nullptr);
  }
  return previous;
}

}  // namespace

void exit_on_interrupt() { handle_with(exit_now); }

InterruptScope::InterruptScope() {
  interrupted = false;
  first_signal_ms = 0;
  previous_ = handle_with(ask_to_stop);
}

InterruptScope::~InterruptScope() {
  if (interrupted) alarm(0);
  for (std::size_t i = 0; i < signals.size(); ++i) sigaction(signals.at(i), &previous_.at(i), nullptr);
}

const std::atomic<bool>& InterruptScope::flag() { return interrupted; }

}  // namespace halfcheck::verify
