#include "tools/cli/interrupt.hpp"

#include <cstdint>
#include <cstdlib>
#include <ctime>

#include "tools/cli/exit_status.hpp"

namespace halfcheck::cli {
namespace {

constexpr std::array signals{SIGINT, SIGTERM, SIGHUP};

// NOLINTBEGIN(cppcoreguidelines-avoid-non-const-global-variables): a signal handler can reach nothing else
std::atomic<bool> interrupted{false};
std::atomic<std::int64_t> first_signal_ms{0};
// NOLINTEND(cppcoreguidelines-avoid-non-const-global-variables)

/// `timeout` and job runners signal the process and then its group, so a prompt repeat must not lose the report.
void on_signal(int /*signal*/) {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  const std::int64_t ms = now.tv_sec * 1000 + now.tv_nsec / 1000000 + 1;
  std::int64_t first = 0;
  if (!first_signal_ms.compare_exchange_strong(first, ms) && ms - first >= 1000)
    std::_Exit(static_cast<int>(ExitStatus::not_done));
  interrupted = true;
}

}  // namespace

InterruptScope::InterruptScope() {
  interrupted = false;
  first_signal_ms = 0;
  struct sigaction action{};
  action.sa_handler = on_signal;
  action.sa_flags = SA_RESTART;
  for (std::size_t i = 0; i < signals.size(); ++i) {
    sigaction(signals.at(i), nullptr, &previous_.at(i));
    const bool under_nohup = signals.at(i) == SIGHUP && previous_.at(i).sa_handler == SIG_IGN;
    if (!under_nohup) sigaction(signals.at(i), &action, nullptr);
  }
}

InterruptScope::~InterruptScope() {
  for (std::size_t i = 0; i < signals.size(); ++i) sigaction(signals.at(i), &previous_.at(i), nullptr);
}

const std::atomic<bool>& InterruptScope::flag() { return interrupted; }

}  // namespace halfcheck::cli
