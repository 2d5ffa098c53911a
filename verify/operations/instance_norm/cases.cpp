#include "verify/operations/instance_norm/cases.hpp"

#include <array>
#include <cmath>

#include <fmt/format.h>

#include "verify/numbers/seeded.hpp"
#include "verify/numbers/value.hpp"
#include "verify/tensor/values.hpp"

namespace halfcheck::verify::instance_norm {
namespace {

using Recipes = std::vector<Recipe>;
using Word = std::uint64_t;

double alternating(std::size_t position) { return position % 2 == 0 ? 1 : -1; }
double some_scale(std::size_t channel, Word random) { return (channel % 5 == 4 ? -1 : 1) * (1.25 + noise(random) / 4); }
double some_bias(std::size_t /*channel*/, Word random) { return noise(random); }

std::string number_text(double value) {
  return value >= 1 && value < 1e5 ? fmt::format("{}", value) : fmt::format("2^{}", std::ilogb(value));
}

std::vector<double> powers_of_two(int first, int last, int step) {
  std::vector<double> powers;
  for (int exponent = first; exponent != last + step; exponent += step) powers.push_back(std::ldexp(1.0, exponent));
  return powers;
}

std::vector<double> joined(std::vector<double> head, const std::vector<double>& tail) {
  head.insert(head.end(), tail.begin(), tail.end());
  return head;
}

/// One channel for each step. `element(step, position, random)` fills its plane.
template <class Element>
Recipe ladder(const std::string& name, const std::string& prefix, const std::vector<double>& steps, std::size_t height,
              std::size_t width, Element element) {
  Recipe recipe{.name = name, .norm = {.channels = steps.size(), .height = height, .width = width}, .ladder = name};
  recipe.input = [=](std::size_t plane, std::size_t i, Word random) { return element(steps[plane], i, random); };
  for (const double step : steps) recipe.rungs.push_back(prefix + number_text(step));
  return recipe;
}

/// An element of a plane whose mean is `ratio` times its spread. Halves near 1,500 are 1 apart, as bfloat16s near 187
/// are, so a higher ratio is made of fewer elements that differ.
double beside_mean(Type type, double ratio, std::size_t position, Word random) {
  const double mean = type == F16::type ? 1500 : 187;
  if (type == F32::type || ratio < mean) return ratio + noise(random);
  return mean + (position % static_cast<std::size_t>(std::pow(ratio / mean, 2) + 1) == 1 ? 1 : 0);
}

void add_value_ladders(Recipes& all, Type type) {
  const bool half = type == F16::type;
  std::vector<double> large = joined(powers_of_two(0, 15, 1), {65504});
  std::vector<double> small = powers_of_two(0, -24, -1);
  if (!half) {
    large = joined(large, powers_of_two(20, 56, 4));  // beyond, the sum of the squares leaves float32's range
    small = joined(small, powers_of_two(-29, type == F32::type ? -139 : -117, -22));
    if (type == BF16::type) small.push_back(0x1p-133);
  }
  const auto symmetric = [](double step, std::size_t i, Word /*random*/) { return step * alternating(i); };
  all.push_back(ladder("large magnitude", "±", large, 8, 8, symmetric));
  all.push_back(ladder("small magnitude", "±", small, 8, 8, symmetric));

  const auto offset = [type](double ratio, std::size_t i, Word random) { return beside_mean(type, ratio, i, random); };
  std::vector<double> ratios = half ? joined(powers_of_two(0, 10, 1), {4096, 16384, 32768}) : powers_of_two(0, 22, 1);
  if (type == BF16::type) ratios = joined(powers_of_two(0, 7, 1), {512, 2048, 4096});
  all.push_back(ladder("mean-to-spread ratio", "", ratios, 25, 41, offset));

  const auto constant = [](double step, std::size_t /*position*/, Word /*random*/) { return step; };
  Recipe& flat = all.emplace_back(ladder("constant plane", "", {1, 10.5, 123, 1234, 12344, 65504}, 31, 33, constant));
  flat.scale = some_scale;
  flat.bias = some_bias;
}

void add_epsilon_ladder(Recipes& all) {
  for (const double epsilon : {1e-1, 1e-3, 1e-5, 1e-6, 1e-8, 1e-12, 1e-30}) {
    const std::array spreads{0.0, std::sqrt(epsilon), 1.0};
    all.push_back({.name = fmt::format("epsilon {}", epsilon),
                   .norm = {.channels = spreads.size(), .width = 50, .epsilon = epsilon},
                   .input = [=](std::size_t plane, std::size_t, Word random) { return spreads[plane] * noise(random); },
                   .ladder = "epsilon",
                   .rungs = {fmt::format("{}", epsilon)}});
  }
}

void add_size_ladder(Recipes& all, std::size_t largest) {
  // Both sides of where vectors, warps and blocks end, and of where a count in half stalls or overflows.
  constexpr auto planes = std::to_array<std::array<std::size_t, 2>>({{1, 1},
                                                                     {1, 2},
                                                                     {1, 3},
                                                                     {2, 2},
                                                                     {1, 7},
                                                                     {3, 3},
                                                                     {1, 33},
                                                                     {15, 17},
                                                                     {32, 32},
                                                                     {3, 683},
                                                                     {64, 64},
                                                                     {1, 8191},
                                                                     {128, 128},
                                                                     {5, 3277},
                                                                     {257, 256},
                                                                     {511, 515},
                                                                     {1447, 1451},
                                                                     {2897, 2897}});
  for (const auto& [height, width] : planes) {
    const std::size_t size = height * width;
    if (size > largest) break;
    // A kernel that drops the last element must not get away with it.
    const auto input = [size](std::size_t plane, std::size_t i, Word random) {
      return plane == 0 ? alternating(i) : 0.5 + (i + 1 == size ? 8 : noise(random));
    };
    all.push_back({.name = fmt::format("planes of {} x {}", height, width),
                   .norm = {.channels = 2, .height = height, .width = width},
                   .input = input,
                   .ladder = "plane size",
                   .rungs = {fmt::format("{}", size)}});
  }
}

/// Only a lone outlier reaches the largest standardised value, the root of the plane's size. This one's square
/// overflows half.
void add_outliers(Recipes& all) {
  const auto input = [](std::size_t plane, std::size_t i, Word random) {
    return i == 40'000 ? 1024 * alternating(plane) : noise(random) / 64;
  };
  all.push_back({.name = "lone outliers", .norm = {.channels = 2, .height = 257, .width = 256}, .input = input});
}

void add_shapes(Recipes& all, bool has_leaky_relu) {
  constexpr auto shapes = std::to_array<InstanceNorm>({
      {.images = 3, .channels = 5, .width = 7},
      {.images = 2, .channels = 8, .height = 9, .width = 11},
      {.images = 2, .channels = 3, .depth = 5, .height = 7, .width = 9, .negative_slope = 0.1F},
      {.images = 5, .channels = 24, .height = 4, .width = 4, .negative_slope = 0},
      {.images = 2, .channels = 33, .height = 13, .width = 13, .negative_slope = -0.5F},
      {.images = 2, .channels = 72, .height = 23, .width = 25, .negative_slope = 0.01F},
      {.images = 3, .channels = 1, .height = 129, .width = 131},
      {.images = 1, .channels = 16, .depth = 17, .height = 17, .width = 17},
      {.images = 4, .channels = 7},
  });
  const auto input = [](std::size_t plane, std::size_t /*position*/, Word random) {
    return static_cast<double>(plane % 7) - 3 + std::ldexp(noise(random), static_cast<int>(plane % 4) - 1);
  };
  for (InstanceNorm norm : shapes) {
    if (!has_leaky_relu) norm.negative_slope = 1;
    const std::string activation = norm.negative_slope == 1 ? "" : fmt::format(", slope {}", norm.negative_slope);
    all.push_back({.name = fmt::format("shape {} x {} x {} x {} x {}{}", norm.images, norm.channels, norm.depth,
                                       norm.height, norm.width, activation),
                   .norm = norm,
                   .input = input,
                   .scale = some_scale,
                   .bias = some_bias,
                   .other_weights = all.size() % 2 == 0});
  }
}

/// The 16-bit type whose patterns a tensor of `type` meets.
Type sixteen_bits_beside(Type type) { return type == BF16::type ? type : F16::type; }

/// The patterns of a 16-bit type, as doubles. Those of bfloat16 from 2^56 up are left out, as they are from the
/// ladders.
struct Patterns {
  explicit Patterns(Type type)
      : format(sixteen_bits_beside(type).format),
        finite(std::min(format.infinity(), nearest_bits(format, 0x1p56))),
        others(format.min_normal()) {}

  /// A NaN keeps its sign and payload.
  double value(Word bits) const {
    if (!format.is_nan(bits)) return to_double(format, bits);
    return std::bit_cast<double>((bits >> 15 << 63) | binary64.infinity() |
                                 (bits & format.fraction_mask()) << (binary64.fraction_bits - format.fraction_bits));
  }
  double finite_one(std::size_t number) const { return value(number / finite * format.sign_mask() + number % finite); }
  double other_one(std::size_t number) const {
    return value((number / others * format.sign_mask()) | format.infinity() | number % others);
  }
  double any(std::size_t number) const {
    const std::size_t sign = number / (finite + others);
    const std::size_t rest = number % (finite + others);
    return rest < finite ? finite_one(sign * finite + rest) : other_one(sign * others + rest - finite);
  }

  Format format;
  std::size_t finite;  // these two are of one sign
  std::size_t others;
};

void add_patterns(Recipes& all, const Variant& variant) {
  const auto finite = [](Patterns of) {
    return InstanceNorm{.images = 4, .channels = of.finite / 128, .height = 8, .width = 8};
  };
  // Among its neighbours, each pattern's last bit moves the result. Among strangers, it meets every magnitude.
  const auto neighbours = [](Patterns of) {
    return [of](std::size_t plane, std::size_t i, Word) { return of.finite_one(plane * 64 + i); };
  };
  const Patterns inputs(variant.type);
  const auto strangers = [inputs](std::size_t plane, std::size_t i, Word) {
    return inputs.finite_one((plane * 64 + i) * 24251 % (2 * inputs.finite));  // a permutation: the factor is coprime
  };
  // Every other plane is finite, and must stay so.
  const auto corrupted = [](Patterns of) { return InstanceNorm{.images = 2, .channels = 2 * of.others, .width = 9}; };
  const auto one_non_finite = [](Patterns of) {
    return [of](std::size_t plane, std::size_t i, Word random) {
      return plane % 2 == 0 && i == plane / 2 % 9 ? of.other_one(plane / 2) : noise(random);
    };
  };
  const auto ordinary = [](std::size_t, std::size_t i, Word random) { return alternating(i) + noise(random) / 4; };
  const Patterns weights(variant.weights == F32::type ? variant.type : variant.weights);
  const auto of_channel = [weights](std::size_t channel, Word) { return weights.any(channel); };
  const InstanceNorm wide{.channels = 2 * (weights.finite + weights.others), .width = 3};
  InstanceNorm biased = wide;
  if (variant.backward && variant.has_leaky_relu) biased.negative_slope = 0.25F;  // or the bias would play no part

  all.push_back(
      {.name = "finite inputs in order", .norm = finite(inputs), .input = neighbours(inputs), .scale = some_scale});
  all.push_back({.name = "finite inputs mixed", .norm = finite(inputs), .input = strangers, .bias = some_bias});
  all.push_back(
      {.name = "non-finite inputs", .norm = corrupted(inputs), .input = one_non_finite(inputs), .bias = some_bias});
  all.push_back({.name = "every scale", .norm = wide, .input = ordinary, .scale = of_channel});
  all.push_back({.name = "every bias", .norm = biased, .input = ordinary, .bias = of_channel});
  if (!variant.backward) return;
  const Patterns gradients(variant.output.value_or(variant.type));
  all.push_back(
      {.name = "finite gradients", .norm = finite(gradients), .input = ordinary, .grad_output = neighbours(gradients)});
  all.push_back({.name = "non-finite gradients",
                 .norm = corrupted(gradients),
                 .input = ordinary,
                 .grad_output = one_non_finite(gradients)});
}

void store(Tensor& tensor, std::size_t index, double value) {
  const Format format = tensor.type().format;
  if (!std::isnan(value)) {
    tensor.set_bits(index, nearest_bits(tensor.type().format, value));
    return;
  }
  const auto bits = std::bit_cast<Word>(value);
  const Word payload = (bits & binary64.fraction_mask()) >> (binary64.fraction_bits - format.fraction_bits);
  tensor.set_bits(index, (binary64.is_negative(bits) ? format.sign_mask() : 0) | format.infinity() | payload);
}

}  // namespace

std::vector<Recipe> recipes(const Variant& variant, Level level) {
  Recipes all;
  add_value_ladders(all, variant.type);
  add_epsilon_ladder(all);
  const std::size_t largest = level == Level::quick ? 70'000 : 2'100'000;
  add_size_ladder(all, level == Level::deep ? SIZE_MAX : largest);
  add_shapes(all, variant.has_leaky_relu);
  add_patterns(all, variant);
  add_outliers(all);
  if (!variant.takes_single_elements)
    std::erase_if(all, [](const Recipe& recipe) { return recipe.norm.plane_size() == 1; });
  return all;
}

Recipe ordinary_recipe(const InstanceNorm& norm) {
  const auto input = [size = norm.plane_size()](std::size_t plane, std::size_t i, Word random) {
    const Word own = scramble(plane + 1);
    return (noise(own) / 2 + (i + 1 == size ? 4 : noise(random))) * static_cast<double>(4 + own % 13) / 8;
  };
  // Eighths around zero. Their sum is exact in any order, and the others that they enter stay small.
  const auto gradient = [](std::size_t, std::size_t, Word random) { return std::round(8 * noise(random)) / 8; };
  return {.norm = norm, .input = input, .scale = some_scale, .bias = some_bias, .grad_output = gradient};
}

Recipe hard_recipe(const InstanceNorm& norm, const Variant& variant, std::size_t round, std::uint64_t seed) {
  Recipe recipe = ordinary_recipe(norm);
  recipe.norm.epsilon = seed % 4 == 0 ? 1e-14 : 3e-6;
  if (variant.has_leaky_relu) recipe.norm.negative_slope = 0.1F;
  recipe.input = [is_bfloat16 = variant.type == BF16::type, size = norm.plane_size(),
                  first = (round - 1) * norm.planes()](std::size_t plane, std::size_t i, Word random) -> double {
    const double value = noise(random);
    const bool is_middle = i == size / 2;
    // Only two planes are not finite, since each spoils its channel's gradients.
    switch (first + plane < hard_kinds ? first + plane : (first + plane) % (hard_kinds - 2)) {
      case 0: return is_bfloat16 ? 254 + 0.3 * value : 1024 + value;
      case 1: return 16000 * value;  // its squares overflow half
      case 2: return value / 512;    // its variance is near epsilon
      case 3: return 0x1p-18 * value;
      case 4: return is_middle ? 1024 : value / 64;
      case 5: return 123;
      case 6: return 64 + value;
      case 7: return value - 3;
      case 8: return is_middle ? NAN : value;
      default: return is_middle ? HUGE_VAL : value;
    }
  };
  return recipe;
}

Problem make_problem(const Recipe& recipe, const Variant& variant, std::uint64_t seed) {
  Problem problem{.norm = recipe.norm};
  problem.norm.layout = variant.layout;
  Type weights = variant.weights;
  if (recipe.other_weights && variant.takes_both_weights)
    weights = weights == F32::type ? sixteen_bits_beside(variant.type) : F32::type;
  const auto per_element = [&](Type type, const Recipe::PerElement& value, Word stream) {
    Tensor tensor(TensorSpec(type, problem.shape()));
    Draws draws(draw(seed, stream));
    const std::size_t stride = problem.stride();
    for (std::size_t plane = 0; plane < problem.norm.planes(); ++plane) {
      const std::size_t first = problem.offset(plane, 0);
      for (std::size_t i = 0, size = problem.norm.plane_size(); i < size; ++i) {
        store(tensor, first + i * stride, value(plane, i, draws.next()));
      }
    }
    return tensor;
  };
  const auto per_channel = [&](const Recipe::PerChannel& value, double otherwise, Word stream) {
    Tensor tensor(weights, problem.norm.channels);
    Draws draws(draw(seed, stream));
    for (std::size_t i = 0; i < problem.norm.channels; ++i)
      store(tensor, i, value ? value(i, draws.next()) : otherwise);
    return tensor;
  };
  problem.input = per_element(variant.type, recipe.input, 0);
  problem.scale = per_channel(recipe.scale, 1, 1);
  problem.bias = per_channel(recipe.bias, 0, 2);
  const Recipe::PerElement usual = [](std::size_t, std::size_t, Word random) { return 0.5 + noise(random); };
  if (variant.backward)
    problem.grad_output =
        per_element(variant.output.value_or(variant.type), recipe.grad_output ? recipe.grad_output : usual, 3);
  return problem;
}

}  // namespace halfcheck::verify::instance_norm
