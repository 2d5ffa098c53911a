#include <cctype>
#include <map>
#include <set>
#include <system_error>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "tools/cli/commands.hpp"
#include "verify/system/interrupt.hpp"
#include "verify/system/names.hpp"
#include "verify/compilers/find_compiler.hpp"
#include "verify/system/process_tree.hpp"
#include "verify/compilers/portability/matrix.hpp"
#include "verify/compilers/portability/scan.hpp"
#include "verify/compilers/portability/words.hpp"
#include "verify/report/json/stored_files.hpp"
#include "verify/system/wording.hpp"

namespace halfcheck::cli {
namespace portability {
namespace {

namespace fs = std::filesystem;
using verify::printable;

constexpr std::size_t most_errors_shown = 20;
constexpr std::size_t most_source_bytes = std::size_t{32} << 20;

/// A compiler that is told the language takes any file, and a script of comments and blank lines may well compile.
bool has_source_suffix(const fs::path& path) {
  std::string suffix = path.extension();
  for (char& letter : suffix) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  if (suffix == ".in") return has_source_suffix(path.stem());
  return is_among(suffix, {"",     ".cu",   ".cuh", ".cuinc", ".hip", ".c",   ".cc",  ".cp",  ".cpp", ".cxx",
                           ".c++", ".cppm", ".ixx", ".h",     ".hh",  ".hpp", ".hxx", ".h++", ".inc", ".incl",
                           ".inl", ".impl", ".ipp", ".tpp",   ".tcc", ".txx", ".def", ".i",   ".ii"});
}

std::vector<Token> read_source(const std::string& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) throw UsageError(path + " is a folder; name the source files in it");
  // A pipe would be empty by the time that the compilers read it, and so would pass.
  if (fs::exists(path, ignored) && !fs::is_regular_file(path, ignored)) throw UsageError(path + " is not a plain file");
  std::string text = read_text(path, most_source_bytes);
  if (text.find('\0') != std::string::npos) throw UsageError(path + " is not source code: it is binary or UTF-16");
  if (!has_source_suffix(path))
    throw UsageError(path +
                     " is not C++, CUDA or HIP source, to judge by its suffix; name a .cu, .cpp, .hip or header file");
  // To a compiler, a carriage return alone also ends a line.
  for (std::size_t at = text.find('\r'); at != std::string::npos; at = text.find('\r', at + 1)) {
    if (text[at + 1] != '\n') text[at] = '\n';
  }
  return tokens_of(text);
}

SourceFile source_file(const std::string& path, const std::vector<Token>& tokens) {
  SourceFile file{.path = path};
  for (const Token& token : tokens) {
    if (token.text.starts_with("__HIP") || token.text == "hip_runtime" || token.text == "hip_fp16")
      file.mentions_hip = true;
    if (is_among(token.text, {"__CUDACC__", "__NVCC__", "cuda_fp16", "cuda_runtime"})) file.mentions_cuda = true;
  }
  return file;
}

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
std::string add_flags(std::vector<SourceFile>& files, const PortabilityOptions& given) {
  std::string notes;
  std::map<fs::path, Database> databases;
  for (SourceFile& file : files) {
    if (const auto path = given.database ? fs::path(*given.database) : Database::find_for(file.path)) {
      const std::string origin = databases.try_emplace(*path, *path).first->second.add_flags(file.path, file.flags);
      if (!origin.empty()) notes += fmt::format("{}: flags from {}\n", printable(file.path), printable(origin));
    }
    file.flags.add_given(given.flags);
  }
  return notes;
}

/// What to do about a known error, or nothing.
std::string_view remedy_for(const Diagnostic& error, bool needs_macros) {
  const std::string& message = error.message;
  if (mentions(message, {"__internal_"}))
    return "this helper is private, host-only under CUDA and missing under HIP: use __half_raw and the public "
           "conversions, such as __half2float";
  if (mentions(message, {"file not found", "No such file or directory", "cannot open source file"}))
    return "give the header's folder with --flag=-IFOLDER or --compile-commands, or include it only where it exists";
  if (needs_macros && mentions(message, {"half"}))
    return "the macros remove the operators and implicit conversions of __half: convert with __half2float and "
           "__float2half, or use intrinsics such as __hadd";
  if (!needs_macros &&
      mentions(message, {"more than one operator", "use of overloaded operator", "ambiguous overload"}))
    return mentions(message, {"\">", "\"<", "\"==", "\"!=", "'>", "'<", "'==", "'!=", "operator>", "operator<"})
               ? "for a half wrapper: compare in the accumulation type, or define __CUDA_NO_HALF_OPERATORS__"
               : "for a half wrapper: compute in the accumulation type, or define __CUDA_NO_HALF_OPERATORS__";
  if (!error.only_for.empty())
    return "guard it with #if __CUDA_ARCH__, or name the GPUs that you build for, as in --flag=-arch=sm_80";
  return "";
}

std::string finding_text(const std::string& place, const std::string& problem, std::string_view remedy) {
  return fmt::format("{}: {}\n", printable(place), printable(problem)) +
         (remedy.empty() ? "" : fmt::format("    {}\n", remedy));
}

/// One compiler's errors on one file, each once.
std::string errors_text(const Cell& plain, const Cell& with_macros, std::string_view compiler,
                        const std::string& path) {
  std::vector<Diagnostic> errors;
  for (const Cell* cell : {&plain, &with_macros}) {
    for (const Diagnostic& error : cell->errors) {
      if (std::ranges::count(errors, error) == 0) errors.push_back(error);
    }
  }
  std::string text;
  for (std::size_t i = 0; i < std::min(errors.size(), most_errors_shown); ++i) {
    const Diagnostic& error = errors[i];
    const bool needs_macros = std::ranges::count(plain.errors, error) == 0;
    text += finding_text(error.place.empty() ? path : error.place,
                         fmt::format("{}{}{}{}: {}", compiler, error.only_for.empty() ? "" : " for ", error.only_for,
                                     needs_macros ? " with NO_HALF" : "", error.message),
                         remedy_for(error, needs_macros));
  }
  if (errors.size() > most_errors_shown)
    text += fmt::format("{}: {}: {} more errors\n", printable(path), compiler, errors.size() - most_errors_shown);
  return text;
}

std::string matrix_text(const std::vector<Cell>& cells, const std::vector<SourceFile>& files,
                        const std::vector<Compiler>& compilers) {
  constexpr std::array<std::string_view, 6> outcomes{"ok",        "not applicable", "skipped",
                                                     "TIMED OUT", "FAILED",         "CRASHED"};
  constexpr std::string_view row = "{:<12}{:<16}{:<16}{}\n";
  std::string text = fmt::format(row, "compiler", "default", "NO_HALF", "file");
  std::set<std::string> notes;
  std::map<std::pair<std::string_view, std::string>, std::vector<std::string>> built;
  for (std::size_t i = 0; i < cells.size(); i += 2) {
    const Compiler& compiler = compilers[cells[i].compiler];
    const std::string_view name = name_of(compiler.family);
    const auto outcome = [&](const Cell& cell) {
      const std::string_view word = outcomes[static_cast<std::size_t>(cell.outcome)];
      if (!cell.reason.empty()) notes.insert(fmt::format("{} is {}: {}\n", name, word, printable(cell.reason)));
      return word;
    };
    text += fmt::format(row, name, outcome(cells[i]), outcome(cells[i + 1]), printable(files[cells[i].file].path));
    if (compiler.command.empty()) continue;
    notes.insert(fmt::format("{} is {}\n", name, printable(compiler.command.front())));
    built[{name, fmt::format("{}", fmt::join(cells[i].architectures, ", "))}].push_back(files[cells[i].file].path);
  }
  text += "\nNO_HALF: with the __CUDA_NO_HALF_* macros defined, and HIP's equivalents\n";
  for (const std::string& note : notes) text += note;
  for (const auto& [how, paths] : built) {
    const std::string which = paths.size() == files.size() ? "" : fmt::format(" {}", fmt::join(paths, ", "));
    text += printable(fmt::format("{} built{} for {}", how.first, which, how.second)) + "\n";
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

}  // namespace
}  // namespace portability

ExitStatus portability_command(const std::vector<std::string>& paths, const PortabilityOptions& given,
                               const CommonOptions& options, const Terminal& terminal) {
  using namespace portability;  // NOLINT(google-build-using-namespace): this command's own parts
  if (paths.empty()) throw UsageError("name the source files to check");
  const int threads = run_options(options).threads;
  const ProgramLimits limits = compiler_limits(options);
  std::vector<SourceFile> files;
  std::string text;
  std::size_t findings = 0;
  for (const std::string& path : paths) {
    const std::vector<Token> tokens = read_source(path);
    files.push_back(source_file(path, tokens));
    for (const Finding& finding : scan(tokens)) {
      text += finding_text(fmt::format("{}:{}", path, finding.line), finding.problem, finding.remedy);
      ++findings;
    }
  }
  const bool is_scan_alone =
      !given.compilers.empty() && std::ranges::count(given.compilers, "none") == std::ssize(given.compilers);
  const std::string origins = is_scan_alone ? "" : add_flags(files, given);
  std::vector<Compiler> compilers;
  std::vector<Cell> cells;
  {
    const InterruptScope interrupts;
    const OrphanReaper reaper;
    compilers = chosen_compilers(given.compilers, limits);
    cells = compile_matrix(files, compilers, threads, limits);
  }
  for (std::size_t i = 0; i < cells.size(); i += 2) {
    text += errors_text(cells[i], cells[i + 1], name_of(compilers[cells[i].compiler].family), paths[cells[i].file]);
  }
  if (!text.empty()) text += '\n';
  if (!cells.empty()) text += matrix_text(cells, files, compilers) + origins + '\n';

  const auto count = [&](Outcome outcome) { return std::ranges::count(cells, outcome, &Cell::outcome); };
  const auto failures = count(Outcome::failed) + count(Outcome::crashed);
  *terminal.out << text
                << fmt::format("Scan: {} finding{}. Compilations: {} ok, {} failed, {} skipped, {} not applicable.\n",
                               findings, findings == 1 ? "" : "s", count(Outcome::ok), failures,
                               count(Outcome::skipped), count(Outcome::not_applicable));
  if (const auto late = std::ranges::find(cells, Outcome::timed_out, &Cell::outcome); late != cells.end())
    throw std::runtime_error(late->reason);
  if (!given.compilers.empty() && count(Outcome::skipped) != 0)
    throw std::runtime_error("a compiler that --compiler names was skipped");
  if (findings != 0 || failures != 0) return ExitStatus::failed;
  if (const SourceFile* file = uncompiled_file(cells, files))
    throw std::runtime_error("no compiler could be tried on " + file->path +
                             "; --compiler=none asks for the scan alone");
  return ExitStatus::ok;
}

}  // namespace halfcheck::cli
