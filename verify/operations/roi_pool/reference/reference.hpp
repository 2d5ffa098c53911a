#pragma once

#include <cstdint>

#include "verify/operations/roi_pool/reference/geometry.hpp"

// The fast reference for the forward pass. It compares integers, and never reads a window cell by cell in two
// dimensions, so its time follows the sizes of the tensors rather than the areas of the boxes.
namespace halfcheck::verify::roi_pool {

struct Expected {
  Windows windows;
  Tensor values;
  Tensor argmax;  ///< I32

  Pooled at(std::size_t element) const {
    return {values.bits(element), static_cast<std::int32_t>(argmax.bits(element))};
  }
};

Expected expect(const Problem& problem, const Model& model, int threads);

/// The same for a single window.
Pooled expect(const Problem& problem, const Model& model, const Window& window, int channel);

}  // namespace halfcheck::verify::roi_pool
