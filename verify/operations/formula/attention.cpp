#include <numeric>
#include <span>

#include "verify/operations/formula/built_in.hpp"
#include "verify/tensor/formula/layers/products.hpp"

namespace halfcheck::verify::attention {
namespace {

using formula::Term;

enum AxisOf : std::uint8_t { batch, heads, queries, depth, keys, key_heads };

template <bool IsCausal>
Term attended(const std::vector<Term>& x, const formula::Call& /*call*/) {
  const bool has_mask = x.size() > 3;
  return formula::attention_of({.query = x[0],
                                .key = x[1],
                                .value = x[2],
                                .mask = has_mask ? std::optional(x[3]) : std::nullopt,
                                .mask_adds = has_mask && x[3].node().type.is_floating(),
                                .is_causal = IsCausal,
                                .type = x[2].node().type});
}

void group_heads(TensorOperation& operation, Extents& example) {
  operation.axes[heads].small = 4;
  operation.axes.push_back({"key heads", 2, 8, {8}, false});
  for (TensorRole& role : std::span(operation.arguments).subspan(1)) role.axes[heads] = "key heads";
  operation.fit = [](Extents& shape) { shape[key_heads] = std::gcd(shape[heads], shape[key_heads]); };
  const auto group = [](Extents& shape) { shape.push_back(std::exchange(shape[heads], 2 * shape[heads])); };
  std::ranges::for_each(operation.real_shapes, group);
  std::ranges::for_each(operation.view_shapes, group);
  group(example);
}

void adapt(TensorOperation& operation, formula::Definition& definition, const Settings& settings) {
  if (settings.choice("causal", {"false", "true"}) == 1) {
    definition.result = attended<true>;
    definition.options["causal"] = "true";
  }
  if (settings.choice("grouped", {"false", "true"}) == 1) group_heads(operation, definition.example);
  if (settings.has("mask")) operation.arguments.push_back({.name = "mask", .is_mask = true});
}

/// Many kernels take as many keys as queries, or only some depths.
Shapes real_shapes() {
  Shapes shapes{{1, 8, 1, 128, 4096}, {2, 4, 256, 64, 77}, {1, 1, 513, 64, 513},
                {4096, 4, 2, 128, 2}, {1, 2, 3, 64, 8195}, {1, 1, 1, 64, 33001}};
  for (const std::size_t length : {1, 2, 3, 15, 16, 17, 31, 33, 63, 65, 127, 128, 129, 197, 255, 256})
    shapes.push_back({1, 2, length, length % 4 == 3 ? 32U : 64U, length});
  for (const std::size_t length : {64, 100, 192}) shapes.push_back({1, 2, length, 128, length});
  return shapes;
}

}  // namespace

const TensorOperation& operation() {
  static const std::vector<std::string_view> by_query{"batch", "heads", "queries", "depth"};
  static const std::vector<std::string_view> by_key{"batch", "heads", "keys", "depth"};
  static const TensorOperation declared = formula::with_formula(
      {.name = "attention",
       .arguments = {{"query", by_query, true}, {"key", by_key, true}, {"value", by_key, true}},
       .results = {{"output", by_query}},
       .axes = {{"batch", 2, 16, {8, 24}, false},
                {"heads", 2, 32, {12, 40}, false},
                {"queries", 5, 512, {77, 197, 1024}},
                {"depth", 64, 128, {40, 80, 96, 256}, false},
                {"keys", 5, 1024, {77, 197, 4096}, false}},
       .real_shapes = real_shapes(),
       .view_shapes = {{2, 2, 32, 64, 32}, {3, 2, 7, 64, 7}},
       .options = {data_option("query", "(..., length, depth)"),
                   data_option("key", ""),
                   data_option("value", ""),
                   data_option("mask", "True for the keys that count, or numbers to add to the scores"),
                   data_option("grad_query", "What the backward pass returned for it"),
                   data_option("grad_key", ""),
                   data_option("grad_value", ""),
                   {"causal", "true|false", "Whether query i sees only the keys up to i", Option::both,
                    Option::Takes::truth},
                   {"grouped", "true|false", "Whether the keys may have fewer heads", Option::sweep,
                    Option::Takes::truth}},
       .usage = "--query Q --key K --value V --output Y"},
      operation,
      {.result = attended<false>,
       .example = {1, 2, 96, 64, 96},
       .any_axes = std::nullopt,
       .has_contractions = true,
       .adapt = adapt});
  return declared;
}

}  // namespace halfcheck::verify::attention
