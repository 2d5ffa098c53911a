#pragma once

#include <memory>
#include <vector>

#include "verify/tensor/formula/graph.hpp"

namespace halfcheck::verify::formula {

/// Evaluates single elements of a formula in 113 bits, straight from the definition of each step.
/// The formula and the arguments must outlive it.
class Oracle {
 public:
  Oracle(const Formula& formula, const std::vector<Tensor>& arguments);

  double value(std::size_t node, std::size_t index);

 private:
  class Elements;
  std::shared_ptr<Elements> elements_;
};

}  // namespace halfcheck::verify::formula
