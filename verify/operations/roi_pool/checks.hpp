#pragma once

#include <string>
#include <vector>

#include "verify/operations/operation.hpp"
#include "verify/operations/roi_pool/pair_sweep.hpp"

namespace halfcheck::verify::roi_pool {

const TensorOperation& operation();

/// Throws UsageError.
RoiPoolContract contract_of(Type type, const Settings& settings);

inline constexpr const char* gradient_contract = "gradients summed in any order in the accumulation type";

/// What the cases of a forward check vary.
enum class Suite : std::uint8_t { values, boxes, scales, sizes };

Check forward_check(const Kernel& kernel, std::string_view name, Suite suite);
Check backward_check(const Kernel& kernel, std::string_view name);

/// For a claim, `outcome` is what it states, and the counts are its evidence.
Check pair_check(const PairSweep& sweep, std::string_view name, const std::string& outcome = "");

/// The passes that a kernel has, on all the built-in cases.
std::vector<Check> checks_of(const Kernel& kernel, const std::string& name);

}  // namespace halfcheck::verify::roi_pool
