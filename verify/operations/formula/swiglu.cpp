#include "verify/operations/formula/built_in.hpp"

namespace halfcheck::verify {
namespace swiglu {

const TensorOperation& operation() {
  static const TensorOperation declared = formula::with_formula(
      {.name = "swiglu",
       .arguments = {{"gate", formula::rows_and_columns},
                     {.name = "up", .axes = formula::rows_and_columns, .neutral = 1}},
       .options = {data_option("gate", "What passes through SiLU"), data_option("up", "What that is multiplied by")},
       .usage = "--gate G --up U --output Y"},
      operation, [](const auto& x, const auto& /*parameters*/) { return formula::silu_of(x[0]) * x[1]; });
  return declared;
}

}  // namespace swiglu
}  // namespace halfcheck::verify
