#include "verify/compilers/find_compiler.hpp"

#include <vector>

#include <fmt/format.h>

#include "verify/system/terminal.hpp"

namespace halfcheck::verify {
namespace {

namespace fs = std::filesystem;

constexpr const char* usual_toolkit = "/usr/local/cuda";

/// The variable that says where the toolkit is, or null.
const char* toolkit_variable() {
  for (const char* name : {"CUDA_HOME", "CUDA_PATH"}) {
    if (!environment_variable(name).empty()) return name;
  }
  return nullptr;
}

}  // namespace

std::optional<fs::path> find_nvcc() {
  if (const std::string named(environment_variable("CUDACXX")); !named.empty()) {
    if (const auto nvcc = find_program(named)) return nvcc;
    throw std::runtime_error(fmt::format("CUDACXX names {}, which is missing or is no program", named));
  }
  const char* variable = toolkit_variable();
  const fs::path toolkit = variable != nullptr ? environment_variable(variable) : usual_toolkit;
  const std::optional<std::string> nvcc = find_program("nvcc", {toolkit / "bin"});
  if (!nvcc && variable != nullptr && find_program(usual_toolkit + std::string("/bin/nvcc")))
    throw std::runtime_error(fmt::format("{} names {}, which has no bin/nvcc", variable, toolkit.string()));
  return nvcc;
}

std::optional<fs::path> cuda_headers(const fs::path& nvcc, const ProgramLimits& limits) {
  fs::path beside = fs::canonical(nvcc).parent_path().parent_path() / "include";
  if (fs::exists(beside / "cuda_fp16.h")) return beside;
  // conda keeps them elsewhere, and nvcc may be a wrapper. Its plan for a compilation says where it looks.
  const std::string plan = run_program({nvcc, "--dryrun", "-E", "none.cu"}, limits).output;
  constexpr std::string_view mark = "\"-I";
  for (std::size_t at = 0; (at = plan.find(mark, at)) != std::string::npos;) {
    at += mark.size();
    const fs::path folder = plan.substr(at, plan.find('"', at) - at);
    if (fs::exists(folder / "cuda_fp16.h")) return fs::canonical(folder);
  }
  return fs::exists("/usr/include/cuda_fp16.h") ? std::optional<fs::path>("/usr/include") : std::nullopt;
}

std::string host_compiler() {
  return std::string(environment_variable("CXX").empty() ? "c++" : environment_variable("CXX"));
}

std::map<std::string, std::string> compiler_variables() {
  std::vector<const char*> names{"CXX",   "CUDACXX",           "NVCC_CCBIN", "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS",
                                 "CPATH", "CPLUS_INCLUDE_PATH"};
  if (toolkit_variable() != nullptr && !find_program("nvcc")) names.push_back(toolkit_variable());
  std::map<std::string, std::string> variables;
  for (const char* name : names) {
    if (!environment_variable(name).empty()) variables[name] = environment_variable(name);
  }
  return variables;
}

ProgramLimits compiler_limits(const RunRequest& request) {
  ProgramLimits limits{.interrupt = request.interrupt};
  limits.seconds = request.timeout.value_or(limits.seconds);
  return limits;
}

}  // namespace halfcheck::verify
