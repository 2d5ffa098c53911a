#include "verify/operations/formula/built_in.hpp"

namespace halfcheck::verify {
namespace swiglu {

const TensorOperation& operation() {
  static const TensorOperation declared = formula::with_formula(
      {.name = "swiglu",
       .arguments = {{"gate", formula::rows_and_columns, true},
                     {.name = "up", .axes = formula::rows_and_columns, .has_gradient = true, .neutral = 1}},
       .options = {data_option("gate", "What passes through SiLU"), data_option("up", "What that is multiplied by"),
                   data_option("grad_gate", "What the backward pass returned for the gate"),
                   data_option("grad_up", "And for the other factor")},
       .usage = "--gate G --up U --output Y"},
      operation, {[](const auto& x, const auto& /*call*/) { return formula::silu_of(x[0]) * x[1]; }});
  return declared;
}

}  // namespace swiglu
}  // namespace halfcheck::verify
