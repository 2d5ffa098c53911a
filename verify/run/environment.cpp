#include "verify/run/environment.hpp"

#include <ctime>
#include <fstream>
#include <sstream>
#include <string>

#include <fmt/chrono.h>

#include "verify/build_info.hpp"
#include "verify/system/program.hpp"

namespace halfcheck::verify {
namespace {

std::string cpu_name() {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    const std::size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "unknown";
}

std::string or_none(const std::string& text) { return text.empty() ? "none" : text; }

/// Empty outside a repository, or without Git.
std::string commit_checked_out() try {
  const Finished git =
      run_program({"git", "--no-optional-locks", "-c", "core.fsmonitor=false", "status", "--porcelain=v2", "--branch",
                   "--no-ahead-behind", "--untracked-files=no", "--ignore-submodules=dirty"},
                  {.seconds = 5});
  constexpr std::string_view head = "# branch.oid ";
  std::istringstream lines(git.succeeded ? git.output : "");
  std::string commit;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(head) && !line.ends_with(')')) commit = line.substr(head.size());
    if (!commit.empty() && !line.starts_with('#')) return commit + "-dirty";
  }
  return commit;
} catch (const ProgramStopped&) {
  return "";
}

}  // namespace

void add_time_and_commit(Report& report) {
  report.started = fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr) - static_cast<std::time_t>(report.seconds)));
  static const std::string commit = commit_checked_out();
  report.commit = commit;
}

std::string_view version() { return build::version; }

Environment describe_environment(const Device& device, Isa isa) {
  static const std::string cpu = cpu_name();
  return {.halfcheck = build::version,
          .gpu = or_none(device.name),
          .driver = or_none(device.driver),
          .cuda = build::cuda,
          .compiler = build::compiler,
          .flags = build::flags,
          .cpu = cpu,
          .isa = std::string(name_of(isa))};
}

}  // namespace halfcheck::verify
