#include "verify/subjects/code/compile.hpp"

#include <algorithm>
#include <cctype>
#include <functional>
#include <sstream>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "verify/compilers/compiler_run.hpp"
#include "verify/compilers/find_compiler.hpp"
#include "verify/report/hash.hpp"
#include "verify/subjects/code/compile_cache.hpp"
#include "verify/subjects/code/expression_source.hpp"

namespace halfcheck::verify {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

void append(Words& words, const Words& more) { words.insert(words.end(), more.begin(), more.end()); }

/// Whether the user gave a flag that starts with one of `names`, after one dash or two.
bool has_flag(const Words& given, std::initializer_list<std::string_view> names) {
  return std::ranges::any_of(given, [&](std::string_view flag) {
    flag.remove_prefix(std::min(flag.find_first_not_of('-'), flag.size()));
    return std::ranges::any_of(names, [&](std::string_view name) { return flag.starts_with(name); });
  });
}

/// Ours, and then the user's. nvcc refuses some flags twice.
Words flags_for(const Source& source, const OwnCode& code, const Device* gpu) {
  Words given = code.flags;
  append(given, source.flags);
  Words flags;
  if (!has_flag(given, {"std"})) flags.emplace_back("-std=c++20");
  if (gpu == nullptr && !has_flag(given, {"O"})) flags.emplace_back("-O3");
  if (gpu != nullptr && !has_flag(given, {"arch", "gencode", "gpu-architecture", "generate-code"})) {
    flags.push_back(fmt::format("-arch=sm_{}", gpu->capability));
  }
  // Otherwise nvcc only warns of a call to a host function, and drops it.
  if (gpu != nullptr) flags.emplace_back("-Werror=cross-execution-space-call");
  append(flags, given);
  return flags;
}

std::string half_type(const OwnCode& code, Type operand, bool has_cuda) {
  if (!operand.is_floating() || operand.bits > 16) return "std::uint16_t";
  const FormatRow& row = row_of(operand.format);
  if (code.as_bits || row.cuda_type.empty()) return fmt::format("std::uint{}_t", 8 * operand.bytes());
  const std::string_view type = has_cuda ? row.cuda_type : row.host_type;
  if (!type.empty()) return std::string(type);
  throw CompileError(
      fmt::format("error: without CUDA's headers there is no type for {} operands; give --bits\n", row.numpy_name));
}

/// The files of a make rule, in which a backslash escapes a space or a hash, and a dollar is doubled.
std::uint64_t hash_of_dependencies(const std::string& rule) {
  std::uint64_t hash = 0;
  std::string path;
  std::error_code ignored;
  for (std::size_t i = rule.find(": ") + 1; i <= rule.size(); ++i) {
    const bool is_escape =
        rule.compare(i, 2, "\\ ") == 0 || rule.compare(i, 2, "\\#") == 0 || rule.compare(i, 2, "$$") == 0;
    if (is_escape || (i < rule.size() && std::isspace(static_cast<unsigned char>(rule[i])) == 0)) {
      path += rule[is_escape ? ++i : i];
    } else if (const fs::path file = std::exchange(path, ""); fs::is_regular_file(file, ignored)) {
      if (!CompilerRun::is_forwarder(file)) hash = hashed_file(hash, file);
    }
  }
  return hash;
}

std::string version_of(const std::string& compiler, bool is_nvcc, const ProgramLimits& limits) {
  std::istringstream lines(run_program({compiler, "--version"}, limits).output);
  for (std::string line; std::getline(lines, line);) {
    if (!is_nvcc || line.find("release") != std::string::npos) return line;
  }
  return compiler;
}

Words forced_includes(const std::string& expression, const OwnCode& code, const Signature& signature, bool with_cuda) {
  Words words{"-include", "cstdint", "-include", "cmath"};
  for (const FormatRow& row : formats) {
    const bool is_used = row.format == binary16 || row.format == signature.operands[0].format ||
                         row.format == signature.result.format || expression.find(row.numpy_name) != std::string::npos;
    if (with_cuda && is_used && !row.cuda_header.empty()) append(words, {"-include", std::string(row.cuda_header)});
  }
  for (const std::string& header : code.headers) {
    append(words, {"-include", fs::is_regular_file(header) ? fs::absolute(header).string() : header});
  }
  return words;
}

/// Makes `compiled.file` and its hash. `run` runs the compiler with further words, such as those of the file's `kind`.
Finished compile_or_fetch(const std::function<Finished(const Words&)>& run, const std::string& compiler,
                          const Words& flags, Words kind, const ScratchFolder& folder, Compiled& compiled) {
  const std::string preprocessed = fs::path(compiled.file).replace_extension(".ii");
  std::optional<CompileCache> cache;
  if (CompileCache::serves(compiler, flags) && run({"-E", "-o", preprocessed}).succeeded)
    cache.emplace(compiler, fmt::format("{} {}", compiled.compiler, flags), preprocessed, folder);
  if (const std::optional<std::uint64_t> hash = cache ? cache->fetch(compiled.file) : std::nullopt) {
    compiled.hash = *hash;
    return {.succeeded = true};
  }
  const std::string rule = fs::path(compiled.file).replace_extension(".d");
  append(kind, {"-o", compiled.file, "-MD", "-MF", rule});
  Finished finished = run(kind);
  if (!finished.succeeded) return finished;
  compiled.hash = hash_of_dependencies(read_file(rule).value_or(""));
  if (cache) cache->store(compiled.file, compiled.hash);
  return finished;
}

}  // namespace

Compiled compile_expression(const Source& source, const OwnCode& code, const Signature& signature, const Device* gpu,
                            const ScratchFolder& folder, const ProgramLimits& limits) {
  const std::optional<fs::path> nvcc = find_nvcc();
  if (gpu != nullptr && !nvcc)
    throw CompileError("error: nvcc was not found; put it on the PATH, or name it in CUDACXX\n");
  const std::optional<fs::path> headers = nvcc ? cuda_headers(*nvcc, limits) : std::nullopt;
  const bool has_cuda = gpu != nullptr || headers;
  const std::string half = half_type(code, signature.operands[0], has_cuda);
  const std::string stem =
      folder / ((source.is_other ? "other" : "subject") + std::string(gpu != nullptr ? "-gpu" : ""));
  const std::string file = stem + (gpu != nullptr ? ".cu" : ".cpp");
  const std::string output = stem + (gpu != nullptr ? ".cubin" : ".so");
  write_file(file, expression_source(*source.expression, source.option("expr"), signature, half,
                                     gpu != nullptr ? Target::cuda : Target::cpu));

  const std::string compiler = gpu != nullptr ? nvcc->string() : host_compiler();
  const Words flags = flags_for(source, code, gpu);
  Compiled compiled{output, version_of(compiler, gpu != nullptr, limits), fmt::format("{}", fmt::join(flags, " ")), 0};
  const Driver driver = gpu != nullptr ? Driver::nvcc : driver_named(compiler);
  // Stripped, it has nothing of the scratch folder, and so its hash can stand for all that was linked in.
  const Words kind = gpu != nullptr ? Words{"-cubin"} : Words{"-shared", "-s"};
  Words for_host;
  if (gpu == nullptr) for_host.emplace_back("-fPIC");
  if (gpu == nullptr && headers && *headers != "/usr/include") append(for_host, {"-isystem", *headers});
  const auto compile = [&](bool with_cuda) {
    const auto run = [&](const Words& step) {
      Words command{compiler, file};
      for (const Words& more : {step, for_host, forced_includes(*source.expression, code, signature, with_cuda), flags})
        append(command, more);
      return CompilerRun(driver, folder).run(command, limits);
    };
    return compile_or_fetch(run, compiler, flags, kind, folder, compiled);
  };
  const Finished first = compile(has_cuda);
  // CUDA's header takes the name `half`, which the user's may want.
  const bool may_do_without = has_cuda && half.starts_with("std::") && !code.headers.empty();
  if (!first.succeeded && !(may_do_without && compile(false).succeeded)) throw CompileError(first.output);
  return compiled;
}

}  // namespace halfcheck::verify
