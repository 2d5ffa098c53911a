#pragma once

#include <span>
#include <string>

#include "verify/mma/model.hpp"

namespace halfcheck::verify::mma {

/// Among so many models, one fits fewer wrong results by chance.
inline constexpr std::size_t fewest_for_a_cause = 8;

struct Observed {
  DotProduct operands;
  std::uint64_t result = 0;
};

Witness witness_of(const Instruction& instruction, std::uint64_t index, const Observed& seen, std::uint64_t want);

/// Names a model that gives every one of the results, or is empty. It tries the other architectures, then `expected`
/// with one fault, and then other parameters.
std::string model_that_fits(const Instruction& instruction, const Model& expected, std::span<const Observed> results);

/// The command that shows a witness step by step.
std::string explain_command(const Instruction& instruction, const Architecture& architecture, const Witness& witness);

}  // namespace halfcheck::verify::mma
