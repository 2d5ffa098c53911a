#pragma once

#include <string>
#include <vector>

#include "verify/operations/roi_pool/pair_sweep.hpp"
#include "verify/operations/shapes.hpp"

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

Check shape_check_of(const Kernel& kernel, const std::string& name, bool is_backward, const Shapes& given = {});

/// The passes that a kernel has, on all the built-in cases and shapes; or only on the shapes that `settings` give.
std::vector<Check> checks_of(Kernel kernel, const std::string& name, const Settings& settings);

}  // namespace halfcheck::verify::roi_pool
