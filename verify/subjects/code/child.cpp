#include "verify/subjects/code/child.hpp"

#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <iostream>
#include <map>
#include <system_error>
#include <thread>

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "verify/system/interrupt.hpp"
#include "verify/system/process_tree.hpp"

namespace halfcheck::verify {
namespace {

/// Not 0, which the user's code may well exit with.
constexpr int work_returned = 77;
constexpr double grace_seconds = 2;

[[noreturn]] void be_the_child(pid_t parent, SharedWatch& watch, const std::function<void(Watch&)>& work) noexcept {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  work(watch);
  std::cout.flush();
  static_cast<void>(std::fflush(nullptr));
  _exit(work_returned);
}

std::string cause_of(int status) {
  if (WIFSIGNALED(status)) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): the parent has one thread
    return fmt::format("crashed with signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status)));
  }
  return WEXITSTATUS(status) == work_returned ? "" : fmt::format("exited with status {}", WEXITSTATUS(status));
}

/// Time is counted in polls, so a job that was suspended has not hung when it wakes.
class Supervisor {
 public:
  static constexpr double poll_seconds = 0.005;

  Supervisor(pid_t child, const ChildLimits& limits, const SharedWatch& watch)
      : child_(child), limits_(limits), watch_(&watch) {}

  /// Why the child must be killed now, if it must.
  std::optional<std::string> poll() {
    now_ += poll_seconds;
    if (InterruptScope::flag() && !interrupted_at_) {
      interrupted_at_ = now_;
      kill(child_, SIGTERM);
    }
    if (interrupted_at_ && now_ - *interrupted_at_ > grace_seconds) return "was interrupted";
    std::map<std::uint64_t, double> still_open;
    for (const std::uint64_t number : watch_->open_numbers()) {
      const double since = still_open[number] = open_since_.contains(number) ? open_since_[number] : now_;
      if (now_ - since > limits_.call_seconds * watch_->patience_with(number)) hung_ = number;
    }
    open_since_ = std::move(still_open);
    if (hung_)
      return fmt::format("hung: a call did not return within {} s, which --timeout sets", limits_.call_seconds);
    return now_ > limits_.total_seconds.value_or(now_) ? std::optional<std::string>("ran out of time") : std::nullopt;
  }

  std::vector<OpenCall> calls_to_blame() const {
    std::vector<OpenCall> calls = watch_->open_calls();
    std::erase_if(calls, [&](const OpenCall& call) { return call.number != hung_; });
    return calls;
  }

 private:
  pid_t child_;
  ChildLimits limits_;
  const SharedWatch* watch_;
  double now_ = 0;
  std::optional<double> interrupted_at_;
  std::optional<std::uint64_t> hung_;
  std::map<std::uint64_t, double> open_since_;
};

}  // namespace

ChildEnd run_in_child(const ChildLimits& limits, const std::function<void(Watch&)>& work) {
  SharedWatch watch(limits.threads);
  std::cout.flush();
  const OrphanReaper reaper;
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot start a child process");
  if (child == 0) be_the_child(parent, watch, work);

  Supervisor supervisor(child, limits, watch);
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    std::this_thread::sleep_for(std::chrono::duration<double>(Supervisor::poll_seconds));
    const std::optional<std::string> cause = supervisor.poll();
    if (!cause) continue;
    kill_tree(child);
    return {*cause, supervisor.calls_to_blame()};
  }
  return {cause_of(status), watch.open_calls()};
}

}  // namespace halfcheck::verify
