#include "verify/compilers/portability/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "verify/system/wording.hpp"

namespace halfcheck::verify::portability {
namespace {

constexpr std::size_t most_errors_shown = 20;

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

}  // namespace

std::string finding_text(const std::string& place, const std::string& problem, std::string_view remedy) {
  return fmt::format("{}: {}\n", printable(place), printable(problem)) +
         (remedy.empty() ? "" : fmt::format("    {}\n", remedy));
}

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

}  // namespace halfcheck::verify::portability
