#include <chrono>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "verify/api/commands/commands.hpp"
#include "verify/api/run.hpp"
#include "verify/compilers/find_compiler.hpp"
#include "verify/compilers/toolchain/survey.hpp"
#include "verify/system/process_tree.hpp"

namespace halfcheck::verify {
namespace {

std::string version_of(const std::filesystem::path& nvcc, const ProgramLimits& limits) {
  const std::string text = run_program({nvcc.string(), "--version"}, limits).output;
  const std::size_t start = text.find(", V");
  if (start == std::string::npos) return nvcc.string();
  return "nvcc " + text.substr(start + 3, text.find('\n', start) - start - 3);
}

}  // namespace

Report check_toolchain(const ToolchainRequest& request, const RunRequest& run) {
  const auto start = std::chrono::steady_clock::now();
  const std::string& folder = request.reproducers;
  if (folder.empty() || (std::filesystem::exists(folder) && !std::filesystem::is_directory(folder)))
    throw UsageError(fmt::format("--reproducers takes a folder, not '{}'", folder));
  const ProgramLimits limits = compiler_limits(run);
  run.on_start();
  const OrphanReaper reaper;
  RunContext context = run.context();
  context.device = run.device.find();
  Report report = blank_report_of(context);

  std::vector<toolchain::Kernel> kernels;
  std::vector<Result> too_old;
  for (const auto& [format, least] : {std::pair{binary16, 53}, {bfloat16, 80}}) {
    const std::vector<toolchain::Kernel> more = toolchain::generate(format, context.options.seed);
    if (!context.device.is_ready() || context.device.capability >= least) {
      kernels.insert(kernels.end(), more.begin(), more.end());
      continue;
    }
    for (Result& result : toolchain::results_without_running(more, Status::skipped,
                                                             "this GPU has no arithmetic in that format", context))
      too_old.push_back(std::move(result));
  }

  const std::optional<std::filesystem::path> nvcc = find_nvcc();
  if (!context.device.is_ready()) {
    const Status status = context.device.state == Device::State::absent ? Status::skipped : Status::error;
    report.results = toolchain::results_without_running(kernels, status, context.device.problem, context);
  } else if (!nvcc) {
    report.results = toolchain::results_without_running(
        kernels, Status::skipped, "nvcc was not found; put it on the PATH, or name it in CUDACXX", context);
  } else {
    const toolchain::Toolchain chain = toolchain::nvcc_toolchain(*nvcc, request.flags, context.device, limits);
    report.environment.compiler = version_of(*nvcc, limits);
    report.environment.variables = compiler_variables();
    report.environment.flags = fmt::format("{}", fmt::join(std::span(chain.command).subspan(1), " "));
    if (request.on_build) request.on_build(report.environment, kernels.size());
    report.results = toolchain::survey(kernels, chain, folder, context);
  }
  report.results.insert(report.results.end(), too_old.begin(), too_old.end());
  report.partial = context.is_interrupted();
  report.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return report;
}

}  // namespace halfcheck::verify
