#pragma once

#include <string>
#include <vector>

#include "verify/tensor/formula/graph.hpp"

namespace halfcheck::verify::formula {

struct WantedGradient {
  std::size_t argument;
  std::string name;
};

/// Makes the gradients of arguments a formula's results. Those of its former results become further arguments, from the
/// position `arguments` on. A derivative may read a former result as it was stored.
void make_backward(Formula& formula, std::size_t arguments, const std::vector<Type>& gradient_types,
                   const std::vector<WantedGradient>& wanted, const std::vector<Type>& stored_as);

}  // namespace halfcheck::verify::formula
