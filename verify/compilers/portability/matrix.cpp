#include "verify/compilers/portability/matrix.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "verify/compilers/compiler_run.hpp"
#include "verify/system/errors.hpp"
#include "verify/system/parallel.hpp"
#include "verify/system/wording.hpp"

namespace halfcheck::verify::portability {
namespace {

bool is_crash(const Diagnostic& error) {
  return mentions(error.message, {"was ended by signal", "died due to signal", "failed due to signal",
                                  "Segmentation fault", "Internal Compiler Error", "internal compiler error"});
}

/// Whether the first error says only that the file is for the other vendor. One that has a branch for this vendor is
/// meant to compile, so there the same error is a finding.
bool is_for_other_vendor(const Diagnostic& error, const SourceFile& file, Family family) {
  const std::string& text = error.message;
  if (family != Family::hipcc) {
    const bool lacks_hip = mentions(text, {"'hip/"}) || text.starts_with("hip/");
    return !file.mentions_cuda && (lacks_hip || mentions(error.place, {"/include/hip/"}));
  }
  const bool lacks_header =
      mentions(text, {"file not found"}) &&
      mentions(text, {"'cuda.h'", "'cuda_fp", "'cuda_bf16", "'cuda_runtime", "'cuda/", "'cub/", "'cublas", "'cudnn",
                      "'curand", "'cufft", "'cusparse", "'thrust/", "'mma.h'", "'cooperative_groups",
                      "'device_launch_parameters.h'", "'math_constants.h'"});
  // Where the toolkit is on the system's include path, its headers are found, and clash with HIP's.
  const bool clashes = mentions(error.place, {"/vector_types.h:", "/driver_types.h:", "/crt/host_defines.h:"});
  const bool lacks_runtime = mentions(text, {"undeclared identifier 'cuda", "unknown type name 'cuda"});
  return !file.mentions_hip && (lacks_header || clashes || lacks_runtime);
}

/// One compilation: a cell, for one of its architectures.
struct Build {
  const Compiler* compiler;
  const SourceFile* file;
  bool has_macros;
  std::string architecture;
};

/// Compiles the build's file; or, if `name` is given, a file of that name with `text`.
Finished compile(const Build& build, const ProgramLimits& limits, const char* name = nullptr, const char* text = "") {
  const Family family = build.compiler->family;
  std::vector<std::string> words = build.compiler->command;
  const std::vector<std::string> flags = build.file->flags.spelt_for(family, build.architecture);
  words.insert(words.end(), flags.begin(), flags.end());
  if (build.has_macros) {
    words.insert(words.end(),
                 {"-D__CUDA_NO_HALF_OPERATORS__", "-D__CUDA_NO_HALF2_OPERATORS__", "-D__CUDA_NO_HALF_CONVERSIONS__"});
  }
  if (family == Family::hipcc) {
    if (build.has_macros) words.insert(words.end(), {"-D__HIP_NO_HALF_OPERATORS__", "-D__HIP_NO_HALF_CONVERSIONS__"});
    // The CUDA compilers include their runtime unasked, and a file written for them relies on that.
    if (!build.file->mentions_hip) words.insert(words.end(), {"-include", "hip/hip_runtime.h"});
  }
  const ScratchFolder scratch;
  if (name != nullptr) write_file(scratch / name, text);
  CompilerRun run(driver_named(name_of(family)), scratch);
  const std::string source = run.source(name != nullptr ? (scratch / name).string() : build.file->path);
  words.insert(words.end(), {"-c", source, "-o", scratch / "object"});
  return run.run(words, limits);
}

Cell outcome_of(const Build& build, const ProgramLimits& limits) {
  const Family family = build.compiler->family;
  Cell cell;
  try {
    cell.errors = errors_of(compile(build, limits));
  } catch (const ProgramStopped& stopped) {
    if (limits.interrupt != nullptr && *limits.interrupt) throw;
    return {.outcome = Outcome::timed_out, .reason = stopped.what()};
  }
  cell.outcome = cell.errors.empty() ? Outcome::ok : Outcome::failed;
  if (cell.errors.empty()) return cell;
  const Diagnostic& first = cell.errors.front();
  const bool lacks_host_compiler = std::ranges::any_of(cell.errors, [](const Diagnostic& error) {
    return mentions(error.message, {"Failed to preprocess host compiler"});
  });
  if (std::ranges::any_of(cell.errors, is_crash)) {
    cell.outcome = Outcome::crashed;
  } else if (first.place.empty() && mentions(first.message, {"Unknown option", "unknown argument", "unsupported option",
                                                             "is not defined for option", "Unsupported gpu arch"})) {
    const std::string name(name_of(family));
    throw UsageError(name + " refuses a flag: " + first.message + "; --flag=COMPILER:FLAG gives one to one compiler");
  } else if (const auto& own = build.file->flags.own[static_cast<std::size_t>(family)];
             lacks_host_compiler && std::ranges::count(own, "-ccbin") != 0) {
    throw std::runtime_error("nvcc cannot run the host compiler that -ccbin names: " +
                             *std::next(std::ranges::find(own, "-ccbin")));
  } else if (is_for_other_vendor(first, *build.file, family)) {
    return {.outcome = Outcome::not_applicable,
            .reason = build.file->path + " needs the headers of " + (family == Family::hipcc ? "CUDA" : "HIP")};
  }
  return cell;
}

/// An error that the compiler also gives for its own half header, as a clang older than the toolkit does, is not the
/// file's fault. An error within one of the files always is, and needs no such trial.
void excuse_unusable_compilers(const std::vector<Build>& builds, std::vector<Cell>& outcomes,
                               const ProgramLimits& limits) {
  std::map<std::pair<const Compiler*, std::string>, std::vector<Diagnostic>> trials;
  const SourceFile without_flags;
  for (std::size_t i = 0; i < builds.size(); ++i) {
    const Build& build = builds[i];
    if (outcomes[i].outcome != Outcome::failed) continue;
    const Diagnostic first = outcomes[i].errors.front();
    if (first.place.starts_with(build.file->path + ':')) continue;
    const auto [trial, is_new] = trials.try_emplace({build.compiler, build.architecture});
    if (is_new) {
      const char* text =
          build.compiler->family == Family::hipcc ? "#include <hip/hip_fp16.h>\n" : "#include <cuda_fp16.h>\n";
      trial->second =
          errors_of(compile({build.compiler, &without_flags, false, build.architecture}, limits, "trial.cu", text));
    }
    if (trial->second.empty() || trial->second.front() != first) continue;
    outcomes[i] = {.outcome = Outcome::skipped, .reason = "it cannot compile even the half header: " + first.message};
  }
}

/// Under a flag such as -E or --version a compiler succeeds without compiling, so each must fail on a wrong file.
void plant_canary(const Build& passed, const ProgramLimits& limits) {
  SourceFile file = *passed.file;
  file.mentions_hip = true;  // it needs no runtime
  const char* text = "static_assert(sizeof(char) == 2, \"a canary\");\n";
  if (!compile({passed.compiler, &file, false, passed.architecture}, limits, "canary.cu", text).succeeded) return;
  throw UsageError(std::string(name_of(passed.compiler->family)) +
                   " accepts even a wrong file; a flag such as -E, -M or --version keeps it from compiling");
}

/// Gives `cell` the gravest of its architectures' outcomes, and each of their errors once.
void combine(Cell& cell, std::span<const Cell> outcomes) {
  if (outcomes.empty()) return;
  const Cell& gravest = *std::ranges::max_element(outcomes, {}, &Cell::outcome);
  cell.outcome = gravest.outcome;
  cell.reason = gravest.reason;
  std::set<std::pair<std::string, std::string>> seen;
  for (const Cell& outcome : outcomes) {
    for (const Diagnostic& error : outcome.errors) {
      if (!seen.emplace(error.place, error.message).second) continue;
      std::vector<std::string> with_it;
      for (std::size_t i = 0; i < outcomes.size(); ++i) {
        if (std::ranges::count(outcomes[i].errors, error) != 0) with_it.push_back(cell.architectures[i]);
      }
      cell.errors.push_back(error);
      if (with_it.size() != outcomes.size()) cell.errors.back().only_for = fmt::format("{}", fmt::join(with_it, ", "));
    }
  }
}

}  // namespace

std::vector<Cell> compile_matrix(const std::vector<SourceFile>& files, const std::vector<Compiler>& compilers,
                                 int threads, const ProgramLimits& limits) {
  std::vector<Cell> cells;
  std::vector<Build> builds;
  for (std::size_t i = 0; i < 2 * files.size() * compilers.size(); ++i) {
    Cell& cell = cells.emplace_back(Cell{i / 2 / compilers.size(), i / 2 % compilers.size(), i % 2 == 1});
    const Compiler& compiler = compilers[cell.compiler];
    const auto& named = files[cell.file].flags.architectures[static_cast<std::size_t>(compiler.family)];
    cell.reason = compiler.absence;
    if (!compiler.command.empty()) cell.architectures = named.empty() ? compiler.architectures : named;
    for (const std::string& name : cell.architectures)
      builds.push_back({&compiler, &files[cell.file], cell.has_macros, name});
  }
  if (builds.empty()) return cells;
  std::vector<Cell> outcomes(builds.size());
  parallel_for(threads, builds.size(), [&](std::uint64_t i) { outcomes[i] = outcome_of(builds[i], limits); });
  excuse_unusable_compilers(builds, outcomes, limits);
  std::set<const Compiler*> proved;
  for (std::size_t i = 0; i < builds.size(); ++i) {
    if (outcomes[i].outcome == Outcome::ok && proved.insert(builds[i].compiler).second) plant_canary(builds[i], limits);
  }
  std::size_t first = 0;
  for (Cell& cell : cells) {
    combine(cell, std::span(outcomes).subspan(first, cell.architectures.size()));
    first += cell.architectures.size();
  }
  return cells;
}

}  // namespace halfcheck::verify::portability
