#include "verify/operations/formula/built_in.hpp"

namespace halfcheck::verify {
namespace rms_norm {

const TensorOperation& operation() {
  static const TensorOperation declared = formula::with_formula(
      {.name = "rms_norm",
       .arguments = {{"input", formula::rows_and_columns},
                     {.name = "weight", .axes = {"columns"}, .is_weight = true, .neutral = 1}},
       .parameters = {1e-5},
       .parameter_names = {"epsilon"},
       .options = {data_option("weight", "One factor for each column"), {"epsilon", "E", "", Option::judge}},
       .usage = "--input X --weight W --epsilon E --output Y"},
      operation, [](const auto& x, const auto& epsilon) { return formula::rms_norm_of(x[0], epsilon[0]) * x[1]; });
  return declared;
}

}  // namespace rms_norm

namespace layer_norm {

const TensorOperation& operation() {
  static const TensorOperation declared = formula::with_formula(
      {.name = "layer_norm",
       .arguments = {{"input", formula::rows_and_columns},
                     {.name = "weight", .axes = {"columns"}, .is_weight = true, .neutral = 1},
                     {.name = "bias", .axes = {"columns"}, .is_weight = true}},
       .parameters = {1e-5},
       .parameter_names = {"epsilon"},
       .options = {data_option("weight", "One factor for each column"),
                   data_option("bias", ""),
                   {"epsilon", "E", "", Option::judge}},
       .usage = "--input X --weight W --bias B --epsilon E --output Y"},
      operation, [](const auto& x, const auto& epsilon) {
        return named("the product with the weight", formula::layer_norm_of(x[0], epsilon[0]) * x[1]) + x[2];
      });
  return declared;
}

}  // namespace layer_norm
}  // namespace halfcheck::verify
