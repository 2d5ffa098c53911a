#include "tools/cli/portability/matrix.hpp"

#include <cstdlib>
#include <sstream>

#include "tools/cli/exit_status.hpp"
#include "tools/cli/own_code/files.hpp"
#include "tools/cli/own_code/program.hpp"
#include "tools/cli/portability/words.hpp"
#include "verify/engine/parallel.hpp"

namespace halfcheck::cli::portability {
namespace {

namespace fs = std::filesystem;

/// A clang can read only the toolkits that are older than itself, so the newest has the best chance.
std::optional<std::string> find_clang() {
  std::optional<std::string> plain = find_program("clang++");
  const long known = plain ? std::strtol(run_program({*plain, "-dumpversion"}).output.c_str(), nullptr, 10) : 0;
  for (long version = 60; version > std::max(known, 0L); --version) {
    if (auto numbered = find_program("clang++-" + std::to_string(version))) return numbered;
  }
  return plain;
}

/// `file(12)` of nvcc, or `file:12:3` of the others, as `file:12`. Empty for the name of a tool.
std::string place_of(std::string text) {
  const auto is_number_after = [&](std::size_t at, std::size_t end) {
    return at != std::string::npos && at + 1 < end && text.find_first_not_of("0123456789", at + 1) >= end;
  };
  if (const std::size_t open = text.rfind('('); text.ends_with(')') && is_number_after(open, text.size() - 1)) {
    text.pop_back();
    text[open] = ':';
    return text;
  }
  const std::size_t last = text.rfind(':');
  if (last == 0 || !is_number_after(last, text.size())) return "";
  return is_number_after(text.rfind(':', last - 1), last) ? text.substr(0, last) : text;
}

std::optional<Diagnostic> error_in(const std::string& line) {
  if (line.empty() || line.starts_with(' ')) return std::nullopt;  // a quotation of the source
  // nvcc only warns of this, and then drops the body of the kernel.
  const bool drops_kernel = mentions(line, {"calling a __host__ function"}) && mentions(line, {"__internal_"});
  for (const std::string_view mark : {": fatal error", ": error", ": catastrophic error", "; error", " fatal ",
                                      " error  ", drops_kernel ? ": warning" : ": error"}) {
    const std::size_t at = line.find(mark);
    const std::size_t colon = at == std::string::npos ? at : line.find(": ", at + mark.size());
    if (colon != std::string::npos) return Diagnostic{place_of(line.substr(0, at)), line.substr(colon + 2)};
  }
  if (line.starts_with("error: ")) return Diagnostic{"", line.substr(7)};
  return std::nullopt;
}

std::vector<Diagnostic> errors_of(const Finished& finished) {
  std::vector<Diagnostic> errors;
  std::string last = "the compiler failed and said nothing";
  std::istringstream lines(finished.output);
  for (std::string line; std::getline(lines, line);) {
    if (!line.empty()) last = line;
    if (finished.succeeded && !mentions(line, {"calling a __host__ function"})) continue;
    if (const std::size_t at = line.find("operand types are: "); at != std::string::npos && !errors.empty()) {
      errors.back().message.append(" ").append(line, at + 19);
    } else if (const auto error = error_in(line)) {
      errors.push_back(*error);
    }
  }
  if (errors.empty() && !finished.succeeded) errors.push_back({"", last});
  return errors;
}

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

std::vector<std::string> command_for(const Compiler& compiler, const SourceFile& file, bool has_macros,
                                     const fs::path& object) {
  std::vector<std::string> words = compiler.command;
  const std::vector<std::string> flags = file.flags.spelt_for(compiler.family);
  words.insert(words.end(), flags.begin(), flags.end());
  if (has_macros) {
    words.insert(words.end(),
                 {"-D__CUDA_NO_HALF_OPERATORS__", "-D__CUDA_NO_HALF2_OPERATORS__", "-D__CUDA_NO_HALF_CONVERSIONS__"});
  }
  if (compiler.family == Family::hipcc) {
    if (has_macros) words.insert(words.end(), {"-D__HIP_NO_HALF_OPERATORS__", "-D__HIP_NO_HALF_CONVERSIONS__"});
    // The CUDA compilers include their runtime unasked, and a file written for them relies on that.
    if (!file.mentions_hip) words.insert(words.end(), {"-include", "hip/hip_runtime.h"});
  }
  const bool looks_like_flag = file.path.starts_with('-') || file.path.starts_with('@');
  words.insert(words.end(), {"-c", looks_like_flag ? "./" + file.path : file.path, "-o", object});
  return words;
}

void fill(Cell& cell, const Compiler& compiler, const SourceFile& file, const fs::path& object) {
  if (compiler.command.empty()) {
    cell.reason = compiler.absence;
    return;
  }
  cell.errors = errors_of(run_program(command_for(compiler, file, cell.has_macros, object)));
  cell.outcome = cell.errors.empty() ? Outcome::ok : Outcome::failed;
  if (cell.errors.empty()) return;
  const Diagnostic first = cell.errors.front();
  if (std::ranges::any_of(cell.errors, is_crash)) {
    cell.outcome = Outcome::crashed;
  } else if (first.place.empty() && mentions(first.message, {"Unknown option", "unknown argument", "unsupported option",
                                                             "is not defined for option", "Unsupported gpu arch"})) {
    const std::string name(name_of(compiler.family));
    throw UsageError(name + " refuses a flag: " + first.message + "; --flag=COMPILER:FLAG gives one to one compiler");
  } else if (is_for_other_vendor(first, file, compiler.family)) {
    cell.outcome = Outcome::not_applicable;
    cell.reason = file.path + " needs the headers of " + (compiler.family == Family::hipcc ? "CUDA" : "HIP");
    cell.errors.clear();
  }
}

/// An error that the compiler also gives for its own half header, as a clang older than the toolkit does, is not the
/// file's fault. An error within one of the files always is, and needs no such trial.
void excuse_if_unusable(std::vector<Cell>& cells, const std::vector<SourceFile>& files, const Compiler& compiler,
                        std::size_t index, const ScratchFolder& scratch) {
  std::optional<std::vector<Diagnostic>> own_errors;
  for (Cell& cell : cells) {
    if (cell.compiler != index || cell.outcome != Outcome::failed) continue;
    if (cell.errors.front().place.starts_with(files[cell.file].path + ':')) continue;
    if (!own_errors) {
      const SourceFile trial{.path = scratch / "trial.cu"};
      write_file(trial.path,
                 compiler.family == Family::hipcc ? "#include <hip/hip_fp16.h>\n" : "#include <cuda_fp16.h>\n");
      own_errors = errors_of(run_program(command_for(compiler, trial, false, scratch / "trial.out")));
    }
    if (own_errors->empty() || own_errors->front() != cell.errors.front()) continue;
    cell.outcome = Outcome::skipped;
    cell.reason = "it cannot compile even the half header: " + cell.errors.front().message;
    cell.errors.clear();
  }
}

/// Under a flag such as -E or --version a compiler succeeds without compiling, so each must fail on a wrong file.
void plant_canary(const Compiler& compiler, const SourceFile& passed, const fs::path& path) {
  SourceFile canary = passed;
  canary.path = path;
  canary.mentions_hip = true;  // it needs no runtime
  write_file(path, "static_assert(sizeof(char) == 2, \"a canary\");\n");
  if (!run_program(command_for(compiler, canary, false, canary.path + ".out")).succeeded) return;
  throw UsageError(std::string(name_of(compiler.family)) +
                   " accepts even a wrong file; a flag such as -E, -M or --version keeps it from compiling");
}

}  // namespace

Compiler find_compiler(Family family) {
  if (family == Family::hipcc) {
    const auto hipcc = find_program("hipcc", {"/opt/rocm/bin"});
    if (!hipcc) return {.family = family, .absence = "there is no hipcc on the PATH or in /opt/rocm"};
    return {.family = family, .command = {*hipcc}};
  }
  const std::optional<fs::path> nvcc = find_nvcc();
  if (!nvcc) return {.family = family, .absence = "there is no CUDA Toolkit; set CUDA_HOME"};
  if (family == Family::nvcc) return {.family = family, .command = {*nvcc}};
  const std::optional<std::string> clang = find_clang();
  if (!clang) return {.family = family, .absence = "there is no clang++ on the PATH"};
  Compiler compiler{.family = family, .command = {*clang, "-Wno-unknown-cuda-version", "-fno-crash-diagnostics"}};
  // Where nvcc is a wrapper outside its toolkit, clang's own search does better.
  std::error_code ignored;
  const fs::path toolkit = fs::canonical(*nvcc, ignored).parent_path().parent_path();
  if (fs::exists(toolkit / "nvvm", ignored)) compiler.command.push_back("--cuda-path=" + toolkit.string());
  // CUDA 13 keeps Thrust, CUB and libcu++ where nvcc looks and clang does not.
  if (const fs::path cccl = toolkit / "include/cccl"; fs::exists(cccl, ignored))
    compiler.command.insert(compiler.command.end(), {"-idirafter", cccl});
  return compiler;
}

std::vector<Cell> compile_matrix(const std::vector<SourceFile>& files, const std::vector<Compiler>& compilers,
                                 int threads) {
  std::vector<Cell> cells;
  for (std::size_t file = 0; file < files.size(); ++file) {
    for (std::size_t compiler = 0; compiler < compilers.size(); ++compiler) {
      for (const bool has_macros : {false, true}) cells.push_back({file, compiler, has_macros});
    }
  }
  if (cells.empty()) return cells;
  const ScratchFolder scratch;
  verify::parallel_for(threads, cells.size(), [&](std::uint64_t i) {
    fill(cells[i], compilers[cells[i].compiler], files[cells[i].file], scratch / (std::to_string(i) + ".out"));
  });
  for (std::size_t i = 0; i < compilers.size(); ++i) excuse_if_unusable(cells, files, compilers[i], i, scratch);
  for (std::size_t i = 0; i < compilers.size(); ++i) {
    const auto passed = std::ranges::find_if(
        cells, [&](const Cell& cell) { return cell.compiler == i && cell.outcome == Outcome::ok; });
    if (passed != cells.end()) plant_canary(compilers[i], files[passed->file], scratch / "canary.cu");
  }
  return cells;
}

}  // namespace halfcheck::cli::portability
