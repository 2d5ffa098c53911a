#pragma once

#include <optional>
#include <vector>

#include <halfcheck/detail/vocabulary.hpp>

#include "verify/tensor/formula/ball.hpp"

namespace halfcheck::verify::formula {

/// The evaluations of a formula that count as right.
struct Precision {
  std::optional<Type> stepwise{};  ///< Every step may also round to this type.
  std::uint64_t depth = any_order;
  /// For a diagnosis: this node does round to this type.
  std::optional<std::pair<std::size_t, Type>> rounded{};
};

/// An element of an argument, of any type.
double argument_value(const Tensor& tensor, std::size_t index);

/// The balls of one node before it is rounded to `stored_as`. Pointwise steps are fused into whatever reads them, so
/// only reductions and what is read out of order take memory.
std::vector<Ball> evaluate(const Formula& formula, std::size_t result, const std::vector<Tensor>& arguments,
                           const Precision& precision, Type stored_as, int threads);

}  // namespace halfcheck::verify::formula
