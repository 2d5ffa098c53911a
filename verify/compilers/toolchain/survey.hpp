#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "verify/compilers/toolchain/examine.hpp"
#include "verify/report/report.hpp"

namespace halfcheck::cli::toolchain {

/// One result for each format and expression of `kernels`, once a canary has been seen in each format. Findings get
/// their cures, and reproducers in `folder`, which is made only then. Throws UsageError if nvcc refuses its arguments.
std::vector<verify::Result> survey(std::span<const Kernel> kernels, const Toolchain& toolchain,
                                   const std::filesystem::path& folder, const verify::RunContext& context);

/// The same results when no kernel can run.
std::vector<verify::Result> results_without_running(std::span<const Kernel> kernels, verify::Status status,
                                                    const std::string& reason, const verify::RunContext& context);

}  // namespace halfcheck::cli::toolchain
