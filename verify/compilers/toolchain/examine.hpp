#pragma once

#include <functional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "verify/compilers/toolchain/judge.hpp"
#include "verify/run/run_context.hpp"
#include "verify/system/program.hpp"

namespace halfcheck::verify::toolchain {

/// A kernel stopped with an error. The GPU is then of no more use to this process.
struct KernelFault : std::runtime_error {
  using std::runtime_error::runtime_error;
};

using Runner = std::function<Observed(const Kernel&)>;

struct Built {
  Runner run{};  ///< Empty if the compiler failed.
  std::string output{};
};

/// A compiler with its flags, and the means to run what it builds.
struct Toolchain {
  std::vector<std::string> command;  ///< As a user would type it.
  /// Builds kernels into one file, with one more flag unless that is empty. It is called from many threads,
  /// and throws ProgramStopped.
  std::function<Built(std::span<const Kernel>, const std::string& flag)> build;
};

/// nvcc, building machine code for `device` unless `flags` name an architecture.
Toolchain nvcc_toolchain(const std::filesystem::path& nvcc, const std::vector<std::string>& flags, const Device& device,
                         const ProgramLimits& limits = {});

/// Builds, runs and judges each kernel. Where the compiler fails on a file, the kernels to blame are found by halving.
std::vector<Outcome> examine(std::span<const Kernel> kernels, const Toolchain& toolchain, const std::string& flag,
                             const RunContext& context);

}  // namespace halfcheck::verify::toolchain
