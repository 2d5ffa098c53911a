#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "verify/operations/instance_norm/problem.hpp"
#include "verify/report/coverage.hpp"

// The built-in inputs: ladders that climb toward a kernel's limits, awkward shapes, and every 16-bit pattern.
namespace halfcheck::verify::instance_norm {

inline constexpr int cases_version = 2;
/// Which form of a kernel is checked.
struct Variant {
  Type type = F16::type;
  Type weights = F16::type;
  std::optional<Type> output{};  ///< Of the output and its gradient, if not `type`.
  Layout layout = Layout::channels_first;
  bool backward = false;
  bool has_leaky_relu = true;
  bool takes_both_weights = true;     ///< Some of the shapes then have the other type.
  bool takes_single_elements = true;  ///< Planes of one element, which some frameworks refuse.
};

/// How to make one problem. Each function is given a seeded random word, and its result is rounded to the tensor.
struct Recipe {
  using PerElement = std::function<double(std::size_t plane, std::size_t position, std::uint64_t random)>;
  using PerChannel = std::function<double(std::size_t channel, std::uint64_t random)>;

  std::string name{};
  InstanceNorm norm{};
  PerElement input{};
  PerChannel scale{};        ///< Without one, 1.
  PerChannel bias{};         ///< Without one, 0.
  PerElement grad_output{};  ///< Without one, 0.5 plus noise.
  bool other_weights = false;

  /// A ladder's rungs, from easy to hard, follow one another: as the channels of one case, or as cases with one each.
  std::string ladder{};
  std::vector<std::string> rungs{};
};

std::vector<Recipe> recipes(const Variant& variant, Level level);

/// Ordinary values, which differ from plane to plane and from channel to channel.
Recipe ordinary_recipe(const InstanceNorm& norm);
/// Each plane is from near the top of a ladder, or is not finite. Each round, from 1, goes on where the last one ended.
Recipe hard_recipe(const InstanceNorm& norm, const Variant& variant, std::size_t round, std::uint64_t seed);
inline constexpr std::size_t hard_kinds = 10;
Problem make_problem(const Recipe& recipe, const Variant& variant, std::uint64_t seed);

}  // namespace halfcheck::verify::instance_norm
