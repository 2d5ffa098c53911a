#include <fmt/format.h>

#include "tools/cli/commands.hpp"
#include "tools/cli/publisher.hpp"
#include "tools/cli/shard_option.hpp"
#include "verify/report/gates/merge.hpp"
#include "verify/report/json/json.hpp"
#include "verify/report/render/summary.hpp"
#include "verify/system/wording.hpp"

namespace halfcheck::cli {
namespace {

using verify::NamedReport;
using verify::printable;
using verify::read_report;
using verify::Report;

/// An interrupted shard cannot say which of its cases it checked, so it counts as missing.
std::vector<NamedReport> finished_reports(const std::vector<std::string>& paths, const Terminal& terminal) {
  std::vector<NamedReport> parts;
  for (const std::string& path : paths) {
    Report report = read_report(path);
    if (!report.partial) {
      parts.push_back({path, std::move(report)});
      continue;
    }
    const std::size_t failures = report.count(verify::Status::fail);
    *terminal.err << fmt::format("halfcheck: {} is left out, since its run was interrupted{}\n", printable(path),
                                 failures == 0 ? "" : fmt::format("; {} of its checks had failed", failures));
  }
  if (parts.empty()) throw std::runtime_error("no shard ran to its end");
  return parts;
}

std::string commands_for_missing(const Report& report) {
  const verify::Shards& shards = *report.shards;
  const std::vector<std::uint64_t> missing = missing_from(shards);
  std::string text = fmt::format("\n{} of {} shards {} missing. To make {}:\n", missing.size(), shards.count,
                                 missing.size() == 1 ? "is" : "are", missing.size() == 1 ? "it" : "them");
  for (const std::uint64_t index : missing) {
    text += fmt::format("  {} --shard {}/{} --json {}\n", printable(shell_command(report)), index, shards.count,
                        path_for_shard(default_shard_path, index, shards.count));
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
    // One report is only rendered, so it may be of an interrupted run.
    report = paths.size() == 1 ? read_report(paths.front()) : verify::merge(finished_reports(paths, terminal));
  } catch (const verify::ReportError& error) {
    throw UsageError(error.what());
  }
  if (!report.shards) return publisher.publish(std::move(report));
  const std::string missing = commands_for_missing(report);
  return publisher.publish(std::move(report), missing, ExitStatus::not_done);
}

}  // namespace halfcheck::cli
