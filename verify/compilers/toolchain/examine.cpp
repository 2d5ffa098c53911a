#include "verify/compilers/toolchain/examine.hpp"

#include <algorithm>

#include "verify/system/parallel.hpp"

namespace halfcheck::verify::toolchain {
namespace {

using Kind = Outcome::Kind;

struct Examiner {
  const Toolchain* toolchain;
  const std::string* flag;
  const RunContext* context;

  void run_all(const Runner& run, std::span<const Kernel> kernels, std::span<Outcome> outcomes) const {
    for (std::size_t i = 0; i < kernels.size() && !context->is_interrupted(); ++i) {
      try {
        outcomes[i] = judge(kernels[i], run(kernels[i]));
      } catch (const KernelFault& fault) {
        outcomes[i] = {.kind = Kind::faulted, .message = fault.what()};
      } catch (const CudaError& error) {
        outcomes[i] = {.message = error.what()};
      }
    }
  }

  void examine_file(std::span<const Kernel> kernels, std::span<Outcome> outcomes) const {
    if (context->is_interrupted()) return;
    Built built;
    try {
      built = toolchain->build(kernels, *flag);
    } catch (const ProgramStopped& stopped) {
      std::ranges::fill(outcomes, Outcome{.message = stopped.what()});
      return;
    }
    // Ctrl-C ends the compiler too, and that is no finding.
    if (context->is_interrupted()) return;
    if (built.run) {
      run_all(built.run, kernels, outcomes);
    } else if (kernels.size() == 1) {
      outcomes[0] = {.kind = Kind::not_built, .message = built.output};
    } else {
      const std::size_t half = kernels.size() / 2;
      examine_file(kernels.first(half), outcomes.first(half));
      examine_file(kernels.subspan(half), outcomes.subspan(half));
      // There is nothing to reproduce, and it may be the machine's fault; but it is no pass.
      if (std::ranges::all_of(outcomes, [](const Outcome& outcome) { return outcome.kind == Kind::right; }))
        outcomes[0] = {.message = "the compiler failed on a file, but on neither half of it: " + built.output};
    }
  }
};

}  // namespace

std::vector<Outcome> examine(std::span<const Kernel> kernels, const Toolchain& toolchain, const std::string& flag,
                             const RunContext& context) {
  // Starting nvcc costs as much as some dozens of kernels.
  constexpr std::size_t most_in_a_file = 52;
  const std::size_t size = std::clamp<std::size_t>(kernels.size() / context.options.threads, 1, most_in_a_file);
  std::vector<Outcome> outcomes(kernels.size(), Outcome{.message = "interrupted"});
  const Examiner examiner{&toolchain, &flag, &context};
  parallel_for(context.options.threads, (kernels.size() + size - 1) / size, [&](std::uint64_t file) {
    const std::size_t count = std::min(size, kernels.size() - file * size);
    examiner.examine_file(kernels.subspan(file * size, count), std::span(outcomes).subspan(file * size, count));
  });
  return outcomes;
}

}  // namespace halfcheck::verify::toolchain
