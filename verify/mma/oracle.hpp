#pragma once

#include <vector>

#include "verify/mma/model.hpp"
#include "verify/numbers/exact.hpp"

// The definition of a dot product under a model, in unbounded integers.
namespace halfcheck::verify::mma {

struct Term {
  oracle::Exact value;
  std::optional<int> exponent{};  ///< As the block sees it. Zeros, infinities and NaN have none.
  oracle::Exact kept{};
};

struct Block {
  std::vector<Term> terms{};  ///< `c`, and then the products.
  int exponent = 0;
  oracle::Exact sum{};
  std::uint64_t result = 0;
};

/// The last one's result is that of the instruction.
std::vector<Block> blocks_of(const Instruction& instruction, const Model& model, const DotProduct& operands);

inline std::uint64_t result_of(const Instruction& instruction, const Model& model, const DotProduct& operands) {
  return blocks_of(instruction, model, operands).back().result;
}

}  // namespace halfcheck::verify::mma
