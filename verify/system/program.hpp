#pragma once

#include <atomic>
#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace halfcheck::verify {

struct ProgramLimits {
  double seconds = 600;
  double seconds_if_busy = 0;  ///< A program that is still computing gets this long, where that is more.
  const std::atomic<bool>* interrupt = nullptr;
};

/// A program passed a limit or was interrupted. It has been killed, with all that it started.
struct ProgramStopped : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Finished {
  bool succeeded = false;
  std::string output{};  ///< Standard output and error together; or why it could not start.
};

/// Runs a program from the PATH, with no shell in between. `settings` are NAME=VALUE, and amend its environment.
/// Throws ProgramStopped.
Finished run_program(std::vector<std::string> arguments, const ProgramLimits& limits = {},
                     std::vector<std::string> settings = {});

/// The program that a shell would run for `name`, or else the first of that name in `last_resorts`. It is absolute.
std::optional<std::string> find_program(const std::string& name,
                                        const std::vector<std::filesystem::path>& last_resorts = {});

}  // namespace halfcheck::verify
