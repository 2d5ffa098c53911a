#pragma once

#include <memory>
#include <vector>

#include "verify/tensor/formula/ball.hpp"

namespace halfcheck::verify::formula {

/// Evaluates single elements of a formula in 113 bits, straight from the definition of each step.
/// The formula and the arguments must outlive it.
class Oracle {
 public:
  Oracle(const Formula& formula, const std::vector<Tensor>& arguments, int threads = 1);

  double value(std::size_t node, std::size_t index);
  /// Throws std::logic_error unless the ball holds that value.
  void confirm(std::size_t node, std::size_t index, Ball ball);

 private:
  class Elements;
  std::shared_ptr<Elements> elements_;
};

}  // namespace halfcheck::verify::formula
