#pragma once

#include <optional>

#include "verify/operations/roi_pool/reference/model.hpp"
#include "verify/operations/roi_pool/reference/problem.hpp"
#include "verify/run/check.hpp"

namespace halfcheck::verify::roi_pool {

/// Tensors that someone else's kernel was given and returned. Their types and sizes agree with the problem.
struct Dumps {
  Problem problem{};
  Model model{};
  std::optional<Tensor> output{};
  /// I32 or I64. It is judged with `output`, and routes the gradients; without it, the reference's argmax does.
  std::optional<Tensor> argmax{};
  std::optional<Tensor> grad_output{};
  std::optional<Tensor> grad_input{};
};

/// The check of whichever passes the dumps hold.
Check check_of(Dumps dumps);

}  // namespace halfcheck::verify::roi_pool
