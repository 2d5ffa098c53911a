#include <numeric>

#include "verify/operations/formula/built_in.hpp"

namespace halfcheck::verify {
namespace {

using formula::Term;

TensorRole weight_along(std::string_view axis) {
  return {.name = "weight", .axes = {axis}, .has_gradient = true, .is_weight = true, .neutral = 1};
}

TensorRole bias_along(std::string_view axis) {
  return {.name = "bias", .axes = {axis}, .has_gradient = true, .is_weight = true};
}

std::vector<Option> norm_options(bool has_bias, std::vector<Option> more = {}) {
  more.insert(more.end(), {data_option("weight", "One factor for each column, or channel"),
                           data_option("grad_weight", "What the backward pass returned for it"),
                           {"epsilon", "E", "", Option::judge}});
  if (has_bias) more.insert(more.end(), {data_option("bias", ""), data_option("grad_bias", "")});
  return more;
}

double epsilon_of(const formula::Call& call) { return std::get<double>(call.parameters.back()); }

void vary_epsilon(const CaseRequest& request, formula::Call& call) {
  if (request.hard != 0) call.parameters.back() = std::array{1e-5, 1e-6, 1e-3}.at(request.seed % 3);
}

Term affine(Term normalised, Term weight, Term bias) {
  return named("the product with the weight", normalised * weight) + bias;
}

}  // namespace

namespace rms_norm {

const TensorOperation& operation() {
  static const TensorOperation declared = formula::with_formula(
      {.name = "rms_norm",
       .arguments = {{"input", formula::rows_and_columns, true}, weight_along("columns")},
       .parameters = {1e-5},
       .parameter_names = {"epsilon"},
       .options = norm_options(false),
       .usage = "--input X --weight W --epsilon E --output Y"},
      operation,
      {[](const auto& x, const formula::Call& call) { return rms_norm_of(x[0], epsilon_of(call)) * x[1]; },
       vary_epsilon});
  return declared;
}

}  // namespace rms_norm

namespace layer_norm {

const TensorOperation& operation() {
  static const TensorOperation declared = formula::with_formula(
      {.name = "layer_norm",
       .arguments = {{"input", formula::rows_and_columns, true}, weight_along("columns"), bias_along("columns")},
       .parameters = {1e-5},
       .parameter_names = {"epsilon"},
       .options = norm_options(true),
       .usage = "--input X --weight W --bias B --epsilon E --output Y"},
      operation,
      {[](const auto& x, const formula::Call& call) {
         return affine(layer_norm_of(x[0], epsilon_of(call)), x[1], x[2]);
       },
       vary_epsilon});
  return declared;
}

}  // namespace layer_norm

namespace group_norm {

const TensorOperation& operation() {
  static const std::vector<std::string_view> maps{"images", "channels", "height", "width"};
  static const TensorOperation declared = formula::with_formula(
      {.name = "group_norm",
       .arguments = {{"input", maps, true}, weight_along("channels"), bias_along("channels")},
       .parameters = {1, 1e-5},
       .parameter_names = {"groups", "epsilon"},
       .signature = {"input", "groups", "weight", "bias", "epsilon"},
       .results = {{"output", maps}},
       .axes = {{"images", 2, 64, {8, 12, 24}},
                {"channels", 12, 2048, {32, 96, 320, 640, 1280}},
                {"height", 1, 256, {7, 14, 56}},
                {"width", 5, 4096, {7, 14, 56, 768}},
                {"groups", 4, 16, {32}, false}},
       .real_shapes = {{4, 256, 64, 64, 32},
                       {2, 320, 16, 16, 32},
                       {1, 1280, 8, 8, 32},
                       {2, 64, 8, 8, 64},
                       {2, 259, 3, 5, 37},
                       {1, 1026, 2, 2, 513}},
       .view_shapes = {{2, 64, 8, 16, 8}, {3, 6, 5, 7, 3}},
       .fit = [](Extents& shape) { shape[4] = std::gcd(shape[1], shape[4]); },
       .options = norm_options(true, {{"groups", "N", "How many groups the channels make", Option::judge}}),
       .usage = "--input X --groups N --weight W --bias B --epsilon E --output Y"},
      operation,
      {.result =
           [](const auto& x, const formula::Call& call) {
             Extents along(x[0].shape().size() - 1, 1);
             along.front() = x[0].shape()[1];
             const Term normalised = group_norm_of(x[0], std::get<int>(call.parameters[0]), epsilon_of(call));
             return affine(normalised, reshape(folded(x[1]), along), reshape(folded(x[2]), along));
           },
       .arrange =
           [](const CaseRequest& request, formula::Call& call) {
             call.parameters[0] = static_cast<int>(request.shape[4]);
             vary_epsilon(request, call);
           },
       .row_length = [](const Extents& shape) { return shape[1] / shape[4] * shape[2] * shape[3]; },
       .example = {8, 8, 2, 64, 4},
       .any_axes = "height"});
  return declared;
}

}  // namespace group_norm
}  // namespace halfcheck::verify
