#include "tools/cli/publisher.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include <fmt/format.h>
#include <unistd.h>

#include "tools/cli/shard_option.hpp"
#include "verify/files/saved_case.hpp"
#include "verify/report/json/json.hpp"
#include "verify/report/render/markup.hpp"
#include "verify/report/render/outcome.hpp"
#include "verify/run/environment.hpp"
#include "verify/run/progress_line.hpp"
#include "verify/system/files.hpp"
#include "verify/system/interrupt.hpp"
#include "verify/system/wording.hpp"

namespace halfcheck::cli {
namespace {

/// Under a launcher each rank has a file of its own, named after `given` or else `fallback`.
std::optional<std::string> report_path(const CommonOptions& options, const std::optional<std::string>& given,
                                       const char* fallback = nullptr) {
  const auto [shard, local_rank] = choose_shard(options.shard);
  if (!local_rank || given == "/dev/stdout" || (!given && fallback == nullptr)) return given;
  return path_for_shard(given ? *given : fallback, shard.index, shard.count);
}

void refuse_overwriting(const std::string& path, const std::vector<std::string>& taken) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  const auto resolved = [&](const std::string& name) {
    return fs::weakly_canonical(fs::absolute(name, ignored), ignored);
  };
  for (const std::string& other : taken) {
    if (path != "/dev/null" && !other.empty() &&
        (resolved(path) == resolved(other) ||
         (fs::is_regular_file(path, ignored) && fs::equivalent(path, other, ignored)))) {
      throw UsageError(fmt::format("a report would overwrite {}, which this command also uses", other));
    }
  }
}

/// Saves a report that its own path did not take, and says where.
std::string rescue(const std::string& text) {
  try {
    std::string path = verify::temporary_folder() / "halfcheck-report-XXXXXX";
    if (close(mkstemp(path.data())) != 0) return "";
    verify::write_file(path, text);
    return ", so it was saved as " + path;
  } catch (const std::runtime_error&) {
    return "";
  }
}

}  // namespace

Publisher::Publisher(const CommonOptions& options, const Terminal& terminal)
    : case_folder_(options.failing_case), gate_(options.gate), terminal_(&terminal) {
  std::vector<std::string> taken = options.input_files;
  taken.insert(taken.end(), {options.gate.baseline.value_or(""), options.gate.waivers.value_or("")});
  for (const auto& [path, format] : {std::pair{report_path(options, options.json, default_shard_path), Format::json},
                                     {report_path(options, options.junit), Format::junit},
                                     {report_path(options, options.html), Format::html}}) {
    if (!path) continue;
    refuse_overwriting(*path, taken);
    taken.push_back(*path);
    report_has_stdout_ = report_has_stdout_ || path == "/dev/stdout";
    try {
      outputs_.push_back({verify::OutputFile(*path), format});
    } catch (const verify::OutputError& error) {
      throw UsageError(error.what());
    }
  }
}

ExitStatus Publisher::publish(verify::Report report, const std::string& postscript, ExitStatus at_best) const {
  const std::optional<verify::Difference> difference = gate_.apply(report);
  const ExitStatus own = std::max(exit_status(report), at_best);
  verify::Outcome outcome = outcome_of(report, own, difference, terminal_->has_colour, postscript);
  std::string unwritten;
  try {
    const std::string command = case_folder_ ? save_failing_case(report, *case_folder_) : "";
    if (!command.empty()) outcome.text += fmt::format("The failing case is saved: {}\n", verify::printable(command));
    if (case_folder_ && command.empty() && own == ExitStatus::failed)
      outcome.text += "No failing case of tensors was small enough to keep.\n";
  } catch (const verify::OutputError& error) {
    unwritten = error.what();
  }
  const auto render = [&](Format format) {
    if (format == Format::json) return to_json(report);
    return format == Format::junit ? to_junit(report, outcome.status, outcome.changes)
                                   : to_html(report, outcome.status, outcome.changes);
  };
  write(outcome.text, render, unwritten);
  return outcome.status;
}

void Publisher::write(const std::string& text, const std::function<std::string(Format)>& render,
                      std::string unwritten) const {
  // The files go first, since a closed pipe can end the process; but the failure of one must lose nothing else.
  for (const Output& output : outputs_) {
    const std::string rendered = render(output.format);
    try {
      output.file.write(rendered);
    } catch (const verify::OutputError& error) {
      unwritten += fmt::format("{}{}{}", unwritten.empty() ? "" : "; ", error.what(), rescue(rendered));
    }
  }
  *(report_has_stdout_ ? terminal_->err : terminal_->out) << text;
  if (!unwritten.empty()) throw verify::OutputError(unwritten);
}

ExitStatus run_and_publish(const CommonOptions& options, const Terminal& terminal,
                           const std::function<verify::Report(const verify::RunRequest&)>& command,
                           const std::string& postscript) {
  std::optional<Publisher> publisher;
  std::optional<verify::InterruptScope> interrupts;
  std::optional<verify::ProgressLine> line;
  verify::RunRequest request = options.request();
  request.on_start = [&] {
    publisher.emplace(options, terminal);
    interrupts.emplace();
    line.emplace(terminal);
  };
  request.on_progress = [&](const verify::Progress& progress) { line->update(progress); };
  verify::Report report = command(request);
  line.reset();
  if (report.command.empty()) report.command = common_to_shards(options.arguments);
  add_time_and_commit(report);
  return publisher->publish(std::move(report), postscript);
}

}  // namespace halfcheck::cli
