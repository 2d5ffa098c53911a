#pragma once

#include <span>
#include <string>

#include "verify/mma/model.hpp"

namespace halfcheck::verify::mma {

struct Observed {
  DotProduct operands;
  std::uint64_t result = 0;
};

/// Names a model that gives every one of the results, or is empty. It tries the other architectures, then `expected`
/// with one fault, and then other parameters.
std::string model_that_fits(const Instruction& instruction, const Model& expected, std::span<const Observed> results);

}  // namespace halfcheck::verify::mma
