#pragma once

#include <vector>

#include "verify/report/report.hpp"
#include "verify/tensor/formula/ball.hpp"

namespace halfcheck::verify::formula {

/// A formula, with what it is evaluated on.
struct Problem {
  Formula formula;
  std::vector<Tensor> arguments;
  std::vector<Type> result_types;

  bool is_gradient(std::size_t result) const { return result + formula.gradients.size() >= formula.results.size(); }
  /// What `stepwise` rounds to: the narrowest floating type of its tensors from 16 bits up, and of two as narrow the
  /// first.
  Type narrowest_type() const;
  std::size_t longest_sum() const;
  /// How many elements the oracle is asked about. Each takes it a whole row.
  std::size_t resampled() const { return std::clamp<std::size_t>(1024 / longest_sum(), 1, 16); }
  Witness witness(std::size_t result, std::size_t index, Ball ball, std::uint64_t got) const;
};

/// The nearest pattern that no real in the ball rounds to.
std::uint64_t pattern_outside(Ball ball, Format format);

}  // namespace halfcheck::verify::formula
