#include "tools/cli/run_checks.hpp"

#include <algorithm>
#include <exception>
#include <optional>

#include "tools/cli/interrupt.hpp"
#include "tools/cli/progress_line.hpp"
#include "tools/cli/summary.hpp"
#include "verify/report/json.hpp"
#include "verify/report/output_file.hpp"

namespace halfcheck::cli {
namespace {

std::optional<verify::OutputFile> report_file(const std::optional<std::string>& path) {
  if (!path) return std::nullopt;
  try {
    return verify::OutputFile(*path);
  } catch (const verify::OutputError& error) {
    throw UsageError(error.what());
  }
}

verify::Report run_with_progress(const std::vector<verify::Check>& checks, verify::RunContext& context,
                                 const Terminal& terminal) {
  ProgressLine line(terminal);
  return verify::audit(checks, context, [&](const verify::Progress& progress) { line.update(progress); });
}

}  // namespace

ExitStatus run_checks(const std::vector<verify::Check>& checks, const CommonOptions& options,
                      const Terminal& terminal) {
  verify::RunContext context{.options = run_options(options)};
  const std::optional<verify::OutputFile> json = report_file(options.json);
  const InterruptScope interrupts;
  context.interrupt = &InterruptScope::flag();
  const bool needs_device = std::ranges::count(checks, verify::Target::cuda, &verify::Check::target) != 0;
  if (needs_device) context.device = chosen_device(options);

  const verify::Report report = run_with_progress(checks, context, terminal);

  // The file goes first, since a closed pipe can end the process; but its failure must not lose the summary.
  std::exception_ptr unwritten;
  try {
    if (json) json->write(verify::to_json(report));
  } catch (const verify::OutputError&) {
    unwritten = std::current_exception();
  }
  const bool report_has_stdout = options.json == "/dev/stdout";
  *(report_has_stdout ? terminal.err : terminal.out) << summary(report, terminal, options.replay);
  if (unwritten) std::rethrow_exception(unwritten);
  return exit_status(report);
}

}  // namespace halfcheck::cli
