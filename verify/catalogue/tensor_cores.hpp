#pragma once

#include <vector>

#include "verify/run/check.hpp"

namespace halfcheck::verify::mma {

/// `mma.sync` and `wgmma`, for each instruction of the model.
void add_checks(std::vector<Check>& checks);

}  // namespace halfcheck::verify::mma
