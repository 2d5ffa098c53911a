#pragma once

#include <vector>

#include "verify/run/check.hpp"

namespace halfcheck::properties {

/// For each subject among `checks`, adds one whose id ends in "laws". Throws UsageError if no law follows from the
/// contract.
void add_law_checks(std::vector<verify::Check>& checks);

}  // namespace halfcheck::properties
