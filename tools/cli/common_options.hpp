#pragma once

#include <optional>
#include <string>
#include <vector>

#include "verify/report/gates/gate.hpp"
#include "verify/run/request.hpp"
#include "verify/system/terminal.hpp"

namespace halfcheck::cli {

using verify::ExitStatus;
using verify::Terminal;
using verify::UsageError;

/// The options that several commands share, as they were typed.
struct CommonOptions {
  std::string device = "auto";
  std::optional<std::string> level;
  std::optional<std::string> threads;
  std::optional<std::string> seed;
  std::optional<std::string> timeout;
  std::string reference = "auto";
  std::optional<std::string> json;
  std::optional<std::string> junit;
  std::optional<std::string> html;
  std::optional<std::string> failing_case;
  std::optional<std::string> shard;
  std::optional<std::string> name;
  bool laws = false;
  verify::GateRequest gate;
  std::vector<std::string> arguments;    ///< The whole command line, less the program's name.
  std::vector<std::string> input_files;  ///< No report may replace one.

  /// Throws UsageError.
  verify::RunRequest request() const;
};

}  // namespace halfcheck::cli
