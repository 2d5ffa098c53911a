#include "verify/operations/formula/built_in.hpp"

namespace halfcheck::verify {
namespace cross_entropy {

const TensorOperation& operation() {
  static const TensorOperation declared = formula::with_formula(
      {.name = "cross_entropy",
       .arguments = {{"input", formula::rows_and_columns, true},
                     {.name = "target", .axes = {"rows"}, .is_index = true}},
       .results = {{"output", {"rows"}}},
       .options = {data_option("target", "The class of each row")},
       .usage = "--input X --target T --output Y"},
      operation, {[](const auto& x, const auto& /*call*/) { return formula::cross_entropy_of(x[0], x[1]); }});
  return declared;
}

}  // namespace cross_entropy
}  // namespace halfcheck::verify
