#include <cctype>
#include <map>
#include <set>
#include <system_error>

#include <fmt/format.h>

#include "verify/api/commands/commands.hpp"
#include "verify/api/run.hpp"
#include "verify/compilers/find_compiler.hpp"
#include "verify/compilers/portability/scan.hpp"
#include "verify/compilers/portability/source.hpp"
#include "verify/compilers/portability/text.hpp"
#include "verify/report/exit_status.hpp"
#include "verify/report/json/json.hpp"
#include "verify/system/names.hpp"
#include "verify/system/process_tree.hpp"
#include "verify/system/wording.hpp"

namespace halfcheck::verify {
namespace portability {
namespace {

namespace fs = std::filesystem;

std::vector<Compiler> chosen_compilers(const std::vector<std::string>& names, const ProgramLimits& limits) {
  const std::vector<std::string> known{"nvcc", "clang-cuda", "hipcc", "none"};
  for (const std::string& name : names) {
    if (std::ranges::count(known, name) == 0) throw unknown("compiler", name, known);
  }
  std::vector<Compiler> compilers;
  for (const Family family : families) {
    if (names.empty() || std::ranges::count(names, name_of(family)) != 0)
      compilers.push_back(find_compiler(family, limits));
  }
  return compilers;
}

/// Returns a line for each file whose flags come from a database.
std::string add_flags(std::vector<SourceFile>& files, const PortabilityRequest& request) {
  std::string notes;
  std::map<fs::path, Database> databases;
  for (SourceFile& file : files) {
    if (const auto path = request.database ? fs::path(*request.database) : Database::find_for(file.path)) {
      const std::string origin = databases.try_emplace(*path, *path).first->second.add_flags(file.path, file.flags);
      if (!origin.empty()) notes += fmt::format("{}: flags from {}\n", printable(file.path), printable(origin));
    }
    file.flags.add_given(request.flags);
  }
  return notes;
}

/// A line for each variable that adds to nvcc's flags. An architecture there would replace those that the matrix shows.
std::string variables_text(const std::vector<Compiler>& compilers) {
  if (compilers.empty() || compilers.front().family != Family::nvcc || compilers.front().command.empty()) return "";
  std::string text;
  for (const auto& [name, value] : compiler_variables()) {
    if (!name.starts_with("NVCC_")) continue;
    if (names_architecture(value))
      throw UsageError(name + " names an architecture; unset it, and give --flag=-arch=sm_NN instead");
    text += fmt::format("nvcc also reads {}={}\n", name, printable(value));
  }
  return text;
}

/// The first file that no compiler had a verdict on, if any.
const SourceFile* uncompiled_file(const std::vector<Cell>& cells, const std::vector<SourceFile>& files) {
  std::set<std::size_t> compiled;
  for (const Cell& cell : cells) {
    if (cell.reason.empty()) compiled.insert(cell.file);
  }
  for (const Cell& cell : cells) {
    if (!compiled.contains(cell.file)) return &files[cell.file];
  }
  return nullptr;
}

/// It has one case, which is the file. `problems` become its notes.
Result result_of(std::string_view judge, const std::string& path, std::vector<std::string> problems) {
  return {.id = as_utf8(fmt::format("portability/cpu/{}@{}", judge, path)),
          .family = "portability",
          .status = problems.empty() ? Status::pass : Status::fail,
          .diagnosis = problems.empty() ? "" : problems.front(),
          .notes = {problems.begin() + (problems.empty() ? 0 : 1), problems.end()},
          .contract = judge == "scan" ? "no finding" : "it compiles",
          .contract_source = "docs/portability.md",
          .domain = {.name = "given"},
          .coverage = Coverage::given,
          .cases = 1,
          .mismatches = problems.empty() ? 0U : 1U};
}

Result result_of(const Cell& cell, std::string_view compiler, const std::string& path) {
  std::vector<std::string> problems;
  problems.reserve(cell.errors.size());
  for (const Diagnostic& error : cell.errors)
    problems.push_back(fmt::format("{}: {}", error.place.empty() ? path : error.place, error.message));
  if (cell.outcome >= Outcome::failed && problems.empty()) problems.emplace_back("it does not compile");
  Result result =
      result_of(fmt::format("{}{}", compiler, cell.has_macros ? "-no-half" : ""), path, std::move(problems));
  if (cell.outcome == Outcome::ok || cell.outcome >= Outcome::failed) return result;
  result.status = cell.outcome == Outcome::timed_out ? Status::error : Status::skipped;
  result.reason = cell.reason;
  result.coverage = Coverage::partial;
  result.cases = result.mismatches = 0;
  return result;
}

/// Gives it its status, with what could not be done.
void conclude(const PortabilityRequest& request, const std::vector<Cell>& cells, const std::vector<SourceFile>& files,
              PortabilityReport& whole) {
  const auto late = std::ranges::find(cells, Outcome::timed_out, &Cell::outcome);
  const SourceFile* const untried = uncompiled_file(cells, files);
  if (late != cells.end()) {
    whole.problem = late->reason;
  } else if (!request.compilers.empty() && std::ranges::count(cells, Outcome::skipped, &Cell::outcome) != 0) {
    whole.problem = "a compiler that --compiler names was skipped";
  } else if (whole.report.count(Status::fail) == 0 && untried != nullptr) {
    whole.problem = "no compiler could be tried on " + untried->path + "; --compiler=none asks for the scan alone";
  }
  std::vector<Result>& results = whole.report.results;
  if (!whole.problem.empty())
    results.push_back({.id = "portability/cpu/all", .family = "portability", .reason = whole.problem});
  std::set<std::string> ids;  // a file may be named twice
  std::erase_if(results, [&](const Result& result) { return !ids.insert(result.id).second; });
  whole.status = exit_status(whole.report);
}

}  // namespace
}  // namespace portability

PortabilityReport check_portability(const PortabilityRequest& request, const RunRequest& run) {
  using namespace portability;  // NOLINT(google-build-using-namespace): this command's own parts
  const std::vector<std::string>& paths = request.paths;
  if (paths.empty()) throw UsageError("name the source files to check");
  const ProgramLimits limits = compiler_limits(run);
  std::vector<SourceFile> files;
  std::string text;
  std::size_t findings = 0;
  Report report = blank_report_of(run.context());
  for (const std::string& path : paths) {
    const std::vector<Token> tokens = read_source(path);
    files.push_back(source_file(path, tokens));
    std::vector<std::string> problems;
    for (const Finding& finding : scan(tokens)) {
      problems.push_back(fmt::format("{}:{}: {}", path, finding.line, finding.problem));
      text += finding_text(fmt::format("{}:{}", path, finding.line), finding.problem, finding.remedy);
      ++findings;
    }
    report.results.push_back(result_of("scan", path, std::move(problems)));
  }
  const bool is_scan_alone =
      !request.compilers.empty() && std::ranges::count(request.compilers, "none") == std::ssize(request.compilers);
  std::string origins = is_scan_alone ? "" : add_flags(files, request);
  std::vector<Compiler> compilers;
  std::vector<Cell> cells;
  {
    run.on_start();
    const OrphanReaper reaper;
    compilers = chosen_compilers(request.compilers, limits);
    origins += variables_text(compilers);
    cells = compile_matrix(files, compilers, run.options.threads, limits);
  }
  for (std::size_t i = 0; i < cells.size(); i += 2) {
    text += errors_text(cells[i], cells[i + 1], name_of(compilers[cells[i].compiler].family), paths[cells[i].file]);
  }
  if (!text.empty()) text += '\n';
  if (!cells.empty()) text += matrix_text(cells, files, compilers) + origins + '\n';

  const auto count = [&](Outcome outcome) { return std::ranges::count(cells, outcome, &Cell::outcome); };
  const auto failures = count(Outcome::failed) + count(Outcome::crashed);
  text += fmt::format("Scan: {} finding{}. Compilations: {} ok, {} failed, {} skipped, {} not applicable.\n", findings,
                      findings == 1 ? "" : "s", count(Outcome::ok), failures, count(Outcome::skipped),
                      count(Outcome::not_applicable));
  for (const Cell& cell : cells)
    report.results.push_back(result_of(cell, name_of(compilers[cell.compiler].family), paths[cell.file]));
  PortabilityReport whole{.text = text, .report = std::move(report)};
  conclude(request, cells, files, whole);
  return whole;
}

}  // namespace halfcheck::verify
