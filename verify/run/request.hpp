#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <string>

#include "verify/run/progress.hpp"
#include "verify/run/run_context.hpp"
#include "verify/system/errors.hpp"

namespace halfcheck::verify {

/// The default is the host, and a GPU if there is one.
struct DeviceChoice {
  std::optional<Target> target{};
  std::optional<int> ordinal{};
  std::optional<int> local_rank{};  ///< Under a launcher: it picks the GPU, unless `ordinal` does.

  /// "auto", "cpu", "cuda" or "cuda:N".
  std::string text() const;
  /// For `cpu` it is absent, and CUDA is not started. Throws UsageError for an ordinal that no GPU has.
  Device find() const;
};

/// What every command is asked, beside its subject.
struct RunRequest {
  RunOptions options{};
  DeviceChoice device{};
  std::optional<double> timeout{};  ///< In seconds, for one call of a subject or a compiler.
  const std::atomic<bool>* interrupt = nullptr;

  /// Called once the request has been found good, before any work. What it throws ends the command.
  std::function<void()> on_start = [] {};
  std::function<void(const Progress&)> on_progress{};

  RunContext context() const { return {.options = options, .interrupt = interrupt}; }
};

// From the text of an option to its field. These throw UsageError, in which `option` is its name.
DeviceChoice parse_device(const std::string& text);
Level parse_level(const std::string& text);
std::string parse_name(const std::string& text);
int parse_threads(Syntax syntax, const std::string& text);
std::uint64_t parse_seed(Syntax syntax, const std::string& text);
std::uint64_t parse_count(std::string_view option, const std::string& text, std::uint64_t least, std::uint64_t most);

}  // namespace halfcheck::verify
