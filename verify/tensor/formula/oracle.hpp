#pragma once

#include <functional>
#include <vector>

#include "verify/tensor/formula/ball.hpp"

namespace halfcheck::verify::formula {

/// Evaluates single elements of a formula in 113 bits, straight from the definition of each step; or in 64 bits,
/// if one contraction reads another. The formula and the arguments must outlive it.
class Oracle {
 public:
  using Values = std::function<double(std::size_t node, std::size_t index)>;

  Oracle(const Formula& formula, const std::vector<Tensor>& arguments, int threads = 1);

  double value(std::size_t node, std::size_t index) { return value_(node, index); }
  /// Throws std::logic_error unless the ball holds that value.
  void confirm(std::size_t node, std::size_t index, Ball ball);

 private:
  Values value_;
};

}  // namespace halfcheck::verify::formula
