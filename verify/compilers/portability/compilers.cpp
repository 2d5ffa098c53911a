#include "verify/compilers/portability/compilers.hpp"

#include <cstdlib>
#include <set>
#include <sstream>

#include "verify/compilers/find_compiler.hpp"

namespace halfcheck::verify::portability {
namespace {

namespace fs = std::filesystem;

/// A clang can read only the toolkits that are older than itself, so the newest has the best chance.
std::optional<std::string> find_clang(const ProgramLimits& limits) {
  std::optional<std::string> plain = find_program("clang++");
  const long known = plain ? std::strtol(run_program({*plain, "-dumpversion"}, limits).output.c_str(), nullptr, 10) : 0;
  for (long version = 60; version > std::max(known, 0L); --version) {
    if (auto numbered = find_program("clang++-" + std::to_string(version))) return numbered;
  }
  return plain;
}

/// The oldest that the toolkit supports, where most is missing; and the newest that halfcheck is tested on.
std::vector<std::string> default_architectures(const fs::path& nvcc, const ProgramLimits& limits) {
  constexpr long newest = 90;
  std::set<long> known{newest};
  std::istringstream words(run_program({nvcc, "--list-gpu-code"}, limits).output);
  for (std::string word; words >> word;) {
    if (word.starts_with("sm_")) known.insert(std::strtol(word.c_str() + 3, nullptr, 10));
  }
  std::vector<std::string> names;
  for (const long number : std::set{*known.begin(), newest}) names.push_back("sm_" + std::to_string(number));
  return names;
}

}  // namespace

Compiler find_compiler(Family family, const ProgramLimits& limits) {
  if (family == Family::hipcc) {
    const auto hipcc = find_program("hipcc", {"/opt/rocm/bin"});
    if (!hipcc) return {.family = family, .absence = "there is no hipcc on the PATH or in /opt/rocm"};
    return {.family = family, .command = {*hipcc}, .architectures = {"gfx90a"}};
  }
  const std::optional<fs::path> nvcc = find_nvcc();
  if (!nvcc) return {.family = family, .absence = "there is no CUDA Toolkit; set CUDA_HOME"};
  if (family == Family::nvcc)
    return {.family = family, .command = {*nvcc}, .architectures = default_architectures(*nvcc, limits)};
  const std::optional<std::string> clang = find_clang(limits);
  if (!clang) return {.family = family, .absence = "there is no clang++ on the PATH"};
  Compiler compiler{.family = family,
                    .command = {*clang, "-Wno-unknown-cuda-version", "-fno-crash-diagnostics"},
                    .architectures = default_architectures(*nvcc, limits)};
  // Where nvcc is a wrapper outside its toolkit, clang's own search does better.
  std::error_code ignored;
  const fs::path toolkit = fs::canonical(*nvcc, ignored).parent_path().parent_path();
  if (fs::exists(toolkit / "nvvm", ignored)) compiler.command.push_back("--cuda-path=" + toolkit.string());
  // CUDA 13 keeps Thrust, CUB and libcu++ where nvcc looks and clang does not.
  if (const fs::path cccl = toolkit / "include/cccl"; fs::exists(cccl, ignored))
    compiler.command.insert(compiler.command.end(), {"-idirafter", cccl});
  return compiler;
}

}  // namespace halfcheck::verify::portability
