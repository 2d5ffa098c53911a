#pragma once

#include <vector>

#include "verify/run/check.hpp"
#include "verify/operations/roi_pool/kernel.hpp"

namespace halfcheck::verify::roi_pool {

inline constexpr const char* family = "ROI pool";
inline constexpr const char* contract_source = "docs/roi-pool.md";
inline constexpr const char* gradient_contract = "gradients summed in any order in the accumulation type";

/// The passes that a kernel has, on all the built-in cases.
std::vector<Check> checks_of(const Kernel& kernel, const std::string& name);

void add_checks(std::vector<Check>& checks);

}  // namespace halfcheck::verify::roi_pool
