#include "tools/cli/run_checks.hpp"

#include <algorithm>

#include "verify/system/interrupt.hpp"
#include "verify/run/progress_line.hpp"
#include "tools/cli/publisher.hpp"
#include "tools/cli/shard_option.hpp"

namespace halfcheck::cli {
namespace {

verify::Report run_with_progress(const std::vector<verify::Check>& checks, verify::RunContext& context,
                                 const Terminal& terminal) {
  ProgressLine line(terminal);
  try {
    return verify::audit(checks, context, [&](const verify::Progress& progress) { line.update(progress); });
  } catch (const verify::InputError& error) {
    throw UsageError(error.what());
  }
}

}  // namespace

ExitStatus run_checks(const std::vector<verify::Check>& checks, const CommonOptions& options, const Terminal& terminal,
                      const std::map<std::string, std::string>& files) {
  verify::RunContext context{.options = run_options(options)};
  const Publisher publisher(options, terminal);
  const InterruptScope interrupts;
  context.interrupt = &InterruptScope::flag();
  const bool needs_device = std::ranges::count(checks, verify::Target::cuda, &verify::Check::target) != 0;
  if (needs_device) context.device = chosen_device(options);

  verify::Report report = run_with_progress(checks, context, terminal);
  report.environment.files = files;
  report.command = common_to_shards(options.arguments);
  return publisher.publish(std::move(report));
}

}  // namespace halfcheck::cli
