#include <fmt/format.h>

#include "tools/cli/commands.hpp"
#include "tools/cli/publisher.hpp"
#include "tools/cli/shard_option.hpp"
#include "verify/report/gates/join.hpp"
#include "verify/report/json/json.hpp"
#include "verify/report/render/summary.hpp"
#include "verify/system/wording.hpp"

namespace halfcheck::cli {
namespace {

using verify::NamedReport;
using verify::printable;
using verify::read_report;
using verify::Report;

/// An interrupted shard cannot say which of its cases it checked, so it counts as missing. A report that stands alone
/// is kept as it is.
NamedReport merged(std::vector<NamedReport> parts, const Terminal& terminal) {
  if (parts.size() == 1) return std::move(parts.front());
  std::erase_if(parts, [&](const NamedReport& part) {
    if (!part.report.partial) return false;
    const std::size_t failures = part.report.count(verify::Status::fail);
    *terminal.err << fmt::format("halfcheck: {} is left out, since its run was interrupted{}\n", printable(part.name),
                                 failures == 0 ? "" : fmt::format("; {} of its checks had failed", failures));
    return true;
  });
  if (parts.empty()) throw std::runtime_error("no shard ran to its end");
  return {parts.front().name, merge(parts)};
}

std::string commands_for_missing(const Report& report) {
  const verify::Shards& shards = *report.shards;
  const std::vector<std::uint64_t> missing = missing_from(shards);
  std::string text = fmt::format("\n{} of {} shards {} missing. To make {}:\n", missing.size(), shards.count,
                                 missing.size() == 1 ? "is" : "are", missing.size() == 1 ? "it" : "them");
  for (const std::uint64_t index : missing) {
    text += fmt::format("  {} --shard {}/{} --json {}\n",
                        printable(verify::shell_command({report.command, report.environment.variables})), index,
                        shards.count, path_for_shard(default_shard_path, index, shards.count));
  }
  return text;
}

}  // namespace

ExitStatus merge_command(const std::vector<std::string>& paths, CommonOptions options, const Terminal& terminal) {
  if (paths.empty()) throw UsageError("name the reports to merge");
  options.input_files = paths;
  const Publisher publisher(options, terminal);
  Report report;
  try {
    std::vector<NamedReport> parts;
    parts.reserve(paths.size());
    for (const std::string& path : paths) parts.push_back({path, read_report(path)});
    std::vector<NamedReport> runs;
    for (std::vector<NamedReport>& run : by_run(std::move(parts))) runs.push_back(merged(std::move(run), terminal));
    report = join(std::move(runs));
  } catch (const verify::ReportError& error) {
    throw UsageError(error.what());
  }
  if (!report.shards) return publisher.publish(std::move(report));
  const std::string missing = commands_for_missing(report);
  return publisher.publish(std::move(report), missing, ExitStatus::not_done);
}

}  // namespace halfcheck::cli
