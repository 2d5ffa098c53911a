#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "tools/cli/common_options.hpp"
#include "verify/system/output_file.hpp"

namespace halfcheck::cli {

/// What becomes of a command's report: waivers, the baseline, the files, and the summary on the terminal.
class Publisher {
 public:
  enum class Format : std::uint8_t { json, junit, html };

  /// Throws UsageError now, before any work, if a file could not be read or written.
  Publisher(const CommonOptions& options, const Terminal& terminal);

  /// `postscript` follows the summary. The status is no better than `at_best`.
  ExitStatus publish(verify::Report report, const std::string& postscript = "",
                     ExitStatus at_best = ExitStatus::ok) const;

  /// Writes the files that were asked for, and shows `text`. `unwritten` is what else could not be written.
  void write(const std::string& text, const std::function<std::string(Format)>& render,
             std::string unwritten = "") const;

 private:
  struct Output {
    verify::OutputFile file;
    Format format;
  };

  std::vector<Output> outputs_;
  std::optional<std::string> case_folder_;
  verify::Gate gate_;
  const Terminal* terminal_;
  bool report_has_stdout_ = false;
};

/// The life of a command that gives a verdict: report paths are refused before any work, the work has progress and
/// Ctrl-C, and its report is published. `postscript` is read when the command has returned.
ExitStatus run_and_publish(const CommonOptions& options, const Terminal& terminal,
                           const std::function<verify::Report(const verify::RunRequest&)>& command,
                           const std::string& postscript = "");

}  // namespace halfcheck::cli
