#pragma once

#include <span>
#include <string>

#include "verify/mma/model.hpp"

namespace halfcheck::verify::mma {

/// One dot product, step by step. `typed` is up to 16 of `a`, as many of `b`, and `c`. Throws UsageError.
std::string explain(const Instruction& instruction, const Architecture& architecture,
                    std::span<const std::string> typed);

}  // namespace halfcheck::verify::mma
