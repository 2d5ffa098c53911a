#pragma once

#include <vector>

#include "verify/tensor/formula/plan.hpp"

namespace halfcheck::verify::formula {

/// An element of an argument, of any type.
double argument_value(const Tensor& tensor, std::size_t index);

/// The elements of a slab, on the host. Their balls take 64 MiB.
inline constexpr std::size_t slab_size = 1 << 22;

/// The balls of a plan's result before it is rounded, on the host.
std::vector<Ball> evaluate(const Plan& plan, const std::vector<Tensor>& arguments, int threads);

}  // namespace halfcheck::verify::formula
