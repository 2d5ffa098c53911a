#pragma once

#include <optional>
#include <string>
#include <vector>

#include "verify/run/request.hpp"
#include "verify/system/terminal.hpp"
#include "verify/report/gates/waivers.hpp"
#include "verify/system/output_file.hpp"

namespace halfcheck::cli {

/// What becomes of a command's report: waivers, the baseline, the files, and the summary on the terminal.
class Publisher {
 public:
  /// Throws UsageError now, before any work, if a file could not be read or written.
  Publisher(const CommonOptions& options, const Terminal& terminal);

  /// `postscript` follows the summary. The status is no better than `at_best`.
  ExitStatus publish(verify::Report report, const std::string& postscript = "",
                     ExitStatus at_best = ExitStatus::ok) const;

 private:
  struct Output {
    verify::OutputFile file;
    std::string (*render)(const verify::Report&, ExitStatus, const std::string& changes);
  };

  std::vector<Output> outputs_;
  std::optional<std::vector<Waiver>> waivers_;
  std::optional<verify::Report> baseline_;
  const Terminal* terminal_;
  bool report_has_stdout_ = false;
};

}  // namespace halfcheck::cli
