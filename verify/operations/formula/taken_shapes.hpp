#pragma once

#include <functional>

#include "verify/operations/operation.hpp"

namespace halfcheck::verify::formula {

/// Asks a reference about shapes near the example, and so finds the axes that must be multiples, follow another or stay
/// as they are. The operation's `fit` then keeps to that.
void fit_to_reference(TensorOperation& operation, const Extents& example,
                      const std::function<bool(const Extents&)>& takes);

}  // namespace halfcheck::verify::formula
