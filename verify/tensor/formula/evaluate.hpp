#pragma once

#include <vector>

#include "verify/tensor/formula/plan.hpp"

namespace halfcheck::verify::formula {

/// An element of an argument, of any type.
double argument_value(const Tensor& tensor, std::size_t index);

/// The balls of one node before it is rounded to `stored_as`, on the host.
std::vector<Ball> evaluate(const Formula& formula, std::size_t result, const std::vector<Tensor>& arguments,
                           const Precision& precision, Type stored_as, int threads);

}  // namespace halfcheck::verify::formula
