#include "verify/report/gates/join.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "verify/system/wording.hpp"

namespace halfcheck::verify {
namespace {

void add_run(const Report& run, Report& joined) {
  for (const EnvironmentField& field : environment_fields)
    add_if_new(joined.environment.*field.member, run.environment.*field.member);
  add_if_new(joined.environment.source, run.environment.source);
  // Each subject has a file named "--expr" or "--lib".
  for (const auto& [name, hash] : run.environment.files) {
    if (joined.environment.files.emplace(name, hash).first->second != hash)
      joined.environment.files[fmt::format("{} of {}", name, run.results.front().id)] = hash;
  }
  add_if_new(joined.commit, run.commit);
  add_if_new(joined.fallback, run.fallback);
  if (joined.started.empty() || (!run.started.empty() && run.started < joined.started)) joined.started = run.started;
  if (joined.device == "cpu") joined.device = run.device;
  joined.partial = joined.partial || run.partial;
  joined.seconds += run.seconds;
}

}  // namespace

std::vector<std::vector<NamedReport>> by_run(std::vector<NamedReport> reports) {
  std::vector<std::vector<NamedReport>> runs;
  std::map<std::string, std::size_t> run_of;
  for (NamedReport& each : reports) {
    const std::vector<Result>& results = each.report.results;
    const auto known = std::ranges::find_if(results, [&](const Result& result) { return run_of.contains(result.id); });
    const std::size_t run = known == results.end() ? runs.size() : run_of.at(known->id);
    for (const Result& result : results) run_of.emplace(result.id, run);
    (run == runs.size() ? runs.emplace_back() : runs[run]).push_back(std::move(each));
  }
  return runs;
}

Report join(std::vector<NamedReport> runs) {
  if (runs.empty()) throw ReportError("there is no report to merge");
  if (runs.size() == 1) return std::move(runs.front().report);
  const Report& first = runs.front().report;
  Report joined{.seed = first.seed, .device = first.device, .host_reference = first.host_reference};
  std::map<std::string, const std::string*> holders;
  for (auto& [name, run] : runs) {
    if (run.shards) {
      throw ReportError(fmt::format("the run of {} lacks shards {} of {}, and only whole runs are joined with others",
                                    name, fmt::join(missing_from(*run.shards), ", "), run.shards->count));
    }
    add_run(run, joined);
    for (Result& result : run.results) {
      if (const auto [holder, is_new] = holders.emplace(result.id, &name); !is_new)
        throw ReportError(fmt::format("{} and {} overlap: both have {}", *holder->second, name, result.id));
      result.replay = run.replay_of(result);
      joined.results.push_back(std::move(result));
    }
  }
  return joined;
}

}  // namespace halfcheck::verify
