#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "verify/compilers/toolchain/examine.hpp"
#include "verify/report/report.hpp"

namespace halfcheck::verify::toolchain {

/// One result for each format and expression of `kernels`, once a canary has been seen in each format. Findings get
/// their cures, and reproducers in `folder`, which is made only then. Throws UsageError if nvcc refuses its arguments.
std::vector<Result> survey(std::span<const Kernel> kernels, const Toolchain& toolchain,
                           const std::filesystem::path& folder, const RunContext& context);

/// The same results when no kernel can run.
std::vector<Result> results_without_running(std::span<const Kernel> kernels, Status status, const std::string& reason,
                                            const RunContext& context);

}  // namespace halfcheck::verify::toolchain
