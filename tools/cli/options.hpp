#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/cli/exit_status.hpp"
#include "verify/engine/check.hpp"

// The options that several commands share, as typed, and their meaning. Everything here throws UsageError.
namespace halfcheck::cli {

struct CommonOptions {
  std::string device = "auto";
  std::optional<std::string> level;
  std::optional<std::string> threads;
  std::optional<std::string> seed;
  std::string reference = "auto";
  std::optional<std::string> json;
  /// The shell command that repeats this run. Empty for `audit`, where each failure gets one of its own.
  std::string replay;
};

verify::RunOptions run_options(const CommonOptions& options);

/// The GPU that `--device` names. For `cpu` it is absent, and CUDA is not started.
verify::Device chosen_device(const CommonOptions& options);

/// The one target that `--device` names, or nothing for `auto`.
std::optional<verify::Target> chosen_target(const CommonOptions& options);

/// The checks that any filter matches, or all if there is no filter. Each filter must match something.
std::vector<verify::Check> select_checks(const std::vector<std::string>& filters);

}  // namespace halfcheck::cli
