#pragma once

#include <vector>

#include "verify/tensor/formula/graph.hpp"

namespace halfcheck::verify::formula {

/// A formula whose one result is computed a slab at a time.
struct Slabs {
  Formula formula;
  std::vector<std::size_t> origins;  ///< For each node, the one that it is a part of; or 0, if it only moves parts.
};

/// The same values, from parts of about `most` elements. A part of a node with more than `held` elements is computed
/// again by each slab that needs it, so that it need not be kept.
Slabs in_slabs(const Formula& formula, std::size_t result, std::size_t most, std::size_t held);

}  // namespace halfcheck::verify::formula
