#include "verify/operations/formula/built_in.hpp"
#include "verify/tensor/formula/layers/products.hpp"

namespace halfcheck::verify::matmul {

const TensorOperation& operation() {
  static const TensorOperation declared = formula::with_formula(
      {.name = "matmul",
       .arguments = {{"a", {"rows", "depth"}, true},
                     {.name = "b", .axes = {"depth", "columns"}, .has_gradient = true, .neutral = 1}},
       .axes = {{"rows", 5, 1024, {197, 768, 4096}},
                {"depth", 33, 32768, {768, 3072, 11008, 14336}},
                {"columns", 7, 4096, {768, 11008, 32000, 50257}}},
       .real_shapes = {{512, 768, 768},
                       {257, 515, 385},
                       {2048, 64, 2048},
                       {1283, 16, 1027},
                       {1025, 4096, 8},
                       {32, 32768, 32},
                       {128, 8192, 128},
                       {16, 2048, 1024}},
       .view_shapes = {{32, 256, 64}, {5, 37, 11}},
       .options = {data_option("a", "The left matrix"), data_option("b", "The right one"),
                   data_option("grad_a", "What the backward pass returned for the left"),
                   data_option("grad_b", "And for the right")},
       .usage = "--a A --b B --output Y"},
      operation,
      {.result = [](const auto& x, const auto& /*call*/) { return formula::matmul_of(x[0], x[1]); },
       .example = {32, 512, 32},
       .any_axes = std::nullopt,
       .has_contractions = true});
  return declared;
}

}  // namespace halfcheck::verify::matmul
