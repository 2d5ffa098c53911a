#include "verify/system/program.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <sstream>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "verify/system/process_tree.hpp"
#include "verify/system/terminal.hpp"

namespace halfcheck::verify {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

constexpr std::size_t most_output_bytes = std::size_t{16} << 20;

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  return pointers;
}

void add_inherited(std::vector<std::string>& settings) {
  const std::vector<std::string> own = settings;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view inherited = *entry;
    const std::string_view name = inherited.substr(0, inherited.find('=') + 1);
    if (std::ranges::none_of(own, [&](const std::string& setting) { return setting.starts_with(name); }))
      settings.emplace_back(inherited);
  }
}

/// Waits up to `milliseconds` for output, and keeps it. Returns whether there was any.
bool take_output(pollfd& pipe, int milliseconds, std::string& output) {
  std::array<char, 65536> block{};
  if (poll(&pipe, 1, milliseconds) <= 0) return false;
  const ssize_t count = read(pipe.fd, block.data(), block.size());
  if (count == 0) pipe.fd = -1;  // which poll() ignores
  if (count > 0 && output.size() < most_output_bytes) output.append(block.data(), count);
  return count > 0;
}

/// Collects the output of `process` until it ends, and gives its status; or kills it, and gives nothing. It does not
/// wait for the pipe to close, since a grandchild may hold that for ever.
std::optional<int> supervise(pid_t process, pollfd pipe, const ProgramLimits& limits, std::string& output) {
  constexpr std::chrono::duration<double> longest_step{0.25};
  constexpr double idle_seconds = 0.5;
  double seconds = 0;
  double last_busy = limits.seconds - idle_seconds;
  int status = 0;
  for (Clock::time_point then = Clock::now(); waitpid(process, &status, WNOHANG) == 0;) {
    take_output(pipe, pipe.fd < 0 ? 1 : 20, output);
    // A job that was suspended has not hung when it wakes.
    const Clock::time_point now = Clock::now();
    seconds += std::min<std::chrono::duration<double>>(now - std::exchange(then, now), longest_step).count();
    if (seconds > last_busy && seconds < limits.seconds_if_busy && is_busy(process)) last_busy = seconds;
    if (seconds < last_busy + idle_seconds && (limits.interrupt == nullptr || !*limits.interrupt)) continue;
    kill_tree(process);
    return std::nullopt;
  }
  while (output.size() < most_output_bytes && take_output(pipe, 0, output)) {
  }
  return status;
}

}  // namespace

Finished run_program(std::vector<std::string> arguments, const ProgramLimits& limits,
                     std::vector<std::string> settings) {
  add_inherited(settings);
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category(), "cannot make a pipe");

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
  const std::string& name = arguments.front();
  pid_t process = 0;
  const int error = posix_spawnp(&process, name.c_str(), &actions, nullptr, pointers_to(arguments).data(),
                                 pointers_to(settings).data());
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);

  std::string output;
  const std::optional<int> status = error == 0 ? supervise(process, {ends[0], POLLIN}, limits, output) : 0;
  close(ends[0]);
  if (error != 0)
    return {.output = fmt::format("error: cannot run {}: {}\n", name, std::generic_category().message(error))};
  // Ctrl-C reaches the program too, and its death is then no finding.
  if (limits.interrupt != nullptr && *limits.interrupt) throw ProgramStopped("interrupted");
  if (!status)
    throw ProgramStopped(fmt::format("{} did not finish within {} s, which --timeout sets", name, limits.seconds));
  const int code = *status;
  if (WIFSIGNALED(code)) output += fmt::format("error: {} was ended by signal {}\n", name, WTERMSIG(code));
  return {code == 0, output};
}

std::optional<std::string> find_program(const std::string& name, const std::vector<fs::path>& last_resorts) {
  std::vector<fs::path> folders;
  std::istringstream path{std::string(name.find('/') == std::string::npos ? environment_variable("PATH") : ":")};
  for (std::string folder; std::getline(path, folder, ':');) folders.emplace_back(folder);
  folders.insert(folders.end(), last_resorts.begin(), last_resorts.end());
  for (const fs::path& folder : folders) {
    std::error_code ignored;
    fs::path file = fs::absolute(folder / name, ignored);
    if (fs::is_regular_file(file, ignored) && access(file.c_str(), X_OK) == 0) return file;
  }
  return std::nullopt;
}

}  // namespace halfcheck::verify
