#include "verify/operations/formula/built_in.hpp"

namespace halfcheck::verify {
namespace softmax {

const TensorOperation& operation() {
  static const TensorOperation declared = formula::with_formula(
      {.name = "softmax", .arguments = {{"input", formula::rows_and_columns, true}}, .usage = "--input X --output Y"},
      operation, {[](const auto& x, const auto& /*call*/) { return formula::softmax_of(x[0]); }});
  return declared;
}

}  // namespace softmax

namespace log_softmax {

const TensorOperation& operation() {
  static const TensorOperation declared = formula::with_formula(
      {.name = "log_softmax",
       .arguments = {{"input", formula::rows_and_columns, true}},
       .usage = "--input X --output Y"},
      operation, {[](const auto& x, const auto& /*call*/) { return formula::log_softmax_of(x[0]); }});
  return declared;
}

}  // namespace log_softmax
}  // namespace halfcheck::verify
