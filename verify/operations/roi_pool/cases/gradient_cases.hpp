#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "verify/operations/roi_pool/cases/cases.hpp"

namespace halfcheck::verify::roi_pool {

/// A problem for the backward pass. Its argmax is that of the reference's forward pass.
struct GradientCase {
  std::function<Problem()> problem;
  std::function<std::uint64_t(std::size_t element)> gradient;
};

/// Every half pattern as a gradient, thousands of gradients on one cell, and seeded ones on the layout cases.
std::vector<GradientCase> gradient_cases(Type type, std::uint64_t seed);

/// Of either sign, from 2^-4 to 2^4, with every bit of the type's fraction in use.
std::uint64_t seeded_gradient(Format format, std::uint64_t word);

}  // namespace halfcheck::verify::roi_pool
