#include <chrono>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "tools/cli/commands.hpp"
#include "verify/system/interrupt.hpp"
#include "verify/compilers/find_compiler.hpp"
#include "verify/system/process_tree.hpp"
#include "tools/cli/publisher.hpp"
#include "verify/compilers/toolchain/survey.hpp"
#include "verify/api/run.hpp"

namespace halfcheck::cli {
namespace {

std::string version_of(const std::filesystem::path& nvcc, const ProgramLimits& limits) {
  const std::string text = run_program({nvcc.string(), "--version"}, limits).output;
  const std::size_t start = text.find(", V");
  if (start == std::string::npos) return nvcc.string();
  return "nvcc " + text.substr(start + 3, text.find('\n', start) - start - 3);
}

}  // namespace

ExitStatus toolchain_command(const std::vector<std::string>& flags, const std::string& folder,
                             const CommonOptions& options, const Terminal& terminal) {
  using verify::Status;
  const auto start = std::chrono::steady_clock::now();
  verify::RunContext context{.options = run_options(options)};
  if (folder.empty() || (std::filesystem::exists(folder) && !std::filesystem::is_directory(folder)))
    throw UsageError(fmt::format("--reproducers takes a folder, not '{}'", folder));
  const ProgramLimits limits = compiler_limits(options);
  const Publisher publisher(options, terminal);
  const InterruptScope interrupts;
  const OrphanReaper reaper;
  context.interrupt = &InterruptScope::flag();
  context.device = chosen_device(options);
  verify::Report report = verify::blank_report_of(context);
  report.command = options.arguments;

  std::vector<toolchain::Kernel> kernels;
  std::vector<verify::Result> too_old;
  for (const auto& [format, least] : {std::pair{toolchain::Format::f16, 53}, {toolchain::Format::bf16, 80}}) {
    const std::vector<toolchain::Kernel> more = toolchain::generate(format, context.options.seed);
    if (!context.device.is_ready() || context.device.capability >= least) {
      kernels.insert(kernels.end(), more.begin(), more.end());
      continue;
    }
    for (verify::Result& result : toolchain::results_without_running(
             more, Status::skipped, "this GPU has no arithmetic in that format", context))
      too_old.push_back(std::move(result));
  }

  std::string postscript;
  const std::optional<std::filesystem::path> nvcc = find_nvcc();
  if (!context.device.is_ready()) {
    const Status status = context.device.state == verify::Device::State::absent ? Status::skipped : Status::error;
    report.results = toolchain::results_without_running(kernels, status, context.device.problem, context);
  } else if (!nvcc) {
    report.results = toolchain::results_without_running(
        kernels, Status::skipped, "nvcc was not found; put it on the PATH, or name it in CUDACXX", context);
  } else {
    const toolchain::Toolchain chain = toolchain::nvcc_toolchain(*nvcc, flags, context.device, limits);
    report.environment.compiler = version_of(*nvcc, limits);
    report.environment.variables = compiler_variables();
    report.environment.flags = fmt::format("{}", fmt::join(std::span(chain.command).subspan(1), " "));
    postscript = fmt::format("The compiler was {}, with {}\n", report.environment.compiler, report.environment.flags);
    if (terminal.shows_progress) *terminal.err << "building and running " << kernels.size() << " kernels\n";
    report.results = toolchain::survey(kernels, chain, folder, context);
  }
  report.results.insert(report.results.end(), too_old.begin(), too_old.end());
  report.partial = context.is_interrupted();
  report.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return publisher.publish(report, postscript);
}

}  // namespace halfcheck::cli
