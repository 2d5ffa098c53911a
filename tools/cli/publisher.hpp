#pragma once

#include <optional>
#include <string>

#include "tools/cli/exit_status.hpp"
#include "tools/cli/terminal.hpp"
#include "verify/report/output_file.hpp"

namespace halfcheck::cli {

/// Where a command's report goes: the file that --json names, and the summary on the terminal.
class Publisher {
 public:
  /// Throws UsageError now, before any work, if the file could not be written.
  Publisher(const std::optional<std::string>& json, const Terminal& terminal);

  /// `postscript` follows the summary.
  void publish(const verify::Report& report, ExitStatus status, const std::string& postscript = "") const;

 private:
  std::optional<verify::OutputFile> json_;
  const Terminal* terminal_;
  bool report_has_stdout_;
};

}  // namespace halfcheck::cli
