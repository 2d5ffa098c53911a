// Instance norm as an entry of the registry: its declaration, and the way from its options to checks.
#include <fmt/format.h>

#include <cmath>
#include <limits>

#include <algorithm>
#include "verify/operations/instance_norm/checks.hpp"

namespace halfcheck::verify::instance_norm {
namespace {

InstanceNorm parameters_of(const Settings& settings) {
  const auto refuse = [&](std::string_view option, std::string_view rule) {
    throw UsageError(fmt::format("{} must {}: '{}'", settings.spell(option), rule, settings.text(option)));
  };
  InstanceNorm norm{.layout = layout_of(settings), .epsilon = settings.number("epsilon")};
  if (norm.epsilon < 0) refuse("epsilon", "not be negative");
  const double slope = settings.has("leaky_relu") ? settings.number("leaky_relu") : 1;
  if (std::abs(slope) > std::numeric_limits<float>::max()) refuse("leaky_relu", "fit a float");
  norm.negative_slope = static_cast<float>(slope);
  return norm;
}

void take_shape(const GivenTensor& input, InstanceNorm& norm) {
  const bool last = norm.layout == Layout::channels_last;
  std::vector<std::string_view> axes{"images", "channels", "one to three spatial sizes"};
  if (last) std::swap(axes[1], axes[2]);
  input.require_rank(3, 5, axes);
  input.require_elements();
  const Extents& shape = input.tensor.shape();
  Extents spatial(shape.begin() + (last ? 1 : 2), shape.end() - (last ? 1 : 0));
  spatial.insert(spatial.begin(), 3 - spatial.size(), 1);
  norm.images = shape.front();
  norm.channels = last ? shape.back() : shape[1];
  norm.depth = spatial[0];
  norm.height = spatial[1];
  norm.width = spatial[2];
}

Check judge_given(const Settings& settings) {
  const InstanceNormContract contract = contract_of(settings);
  Problem problem{.norm = parameters_of(settings)};
  const bool backward = settings.has("grad_input") || settings.has("grad_scale") || settings.has("grad_bias");
  if (!backward && settings.has("grad_output")) {
    throw UsageError(fmt::format("{} needs a gradient to judge: {}, {} or {}", settings.spell("grad_output"),
                                 settings.spell("grad_input"), settings.spell("grad_scale"),
                                 settings.spell("grad_bias")));
  }

  GivenTensor input = settings.tensor("input", operation().types);
  take_shape(input, problem.norm);
  problem.input = std::move(input.tensor);
  const auto read = [&](std::string_view option, bool per_channel) {
    const char* stated_by = per_channel ? "weights_dtype" : (option == "grad_input" ? "dtype" : "output_dtype");
    GivenTensor given = settings.tensor(option, operation().types, stated_by);
    if (per_channel) {
      given.require_shape({problem.norm.channels}, fmt::format("one for each channel of {}, as {} finds them",
                                                               settings.spell("input"), settings.spell("layout")));
    } else {
      given.require_shape(problem.input.shape(), "that of " + settings.spell("input"));
    }
    return std::move(given.tensor);
  };
  problem.scale = read("scale", true);
  problem.bias = read("bias", true);
  if (backward) problem.grad_output = read("grad_output", false);

  std::vector<Role> roles;
  Outputs outputs;
  for (const auto& [option, role] : {std::pair{"output", Role::output},
                                     {"grad_input", Role::grad_input},
                                     {"grad_scale", Role::grad_scale},
                                     {"grad_bias", Role::grad_bias}}) {
    const bool is_needed = role == Role::output && !backward;
    if (!is_needed && !settings.has(option)) continue;
    roles.push_back(role);
    outputs.push_back(read(option, is_per_channel(role)));
  }
  const std::string parameters = fmt::format("{:a} {:a} {}", problem.norm.epsilon, problem.norm.negative_slope,
                                             static_cast<int>(problem.norm.layout));
  Check check = check_of_given(std::move(problem), contract, roles, std::move(outputs));
  check.inputs = settings.hash_of({"input", "scale", "bias", "grad_output"}, parameters);
  return check;
}

std::vector<Check> sweep_kernel(const TensorSubject& subject, const Settings& settings) {
  Variant variant{.type = subject.type,
                  .weights = subject.weights,
                  .output = subject.output,
                  .layout = layout_of(settings),
                  .has_leaky_relu = false,
                  .takes_both_weights = false,
                  .takes_single_elements = subject.takes_smallest};
  std::vector<NormSubject> passes;
  for (const bool backward : {false, true}) {
    variant.backward = backward;
    if (backward && !subject.has_backward) break;
    passes.push_back({subject.name + suffix_of(variant),
                      subject.target,
                      {},
                      variant,
                      contract_of(settings),
                      subject.kernel,
                      subject.views});
  }
  return checks_of(passes, settings);
}

}  // namespace

InstanceNormContract contract_of(const Settings& settings) {
  InstanceNormContract contract{.accuracy = static_cast<Accuracy>(settings.choice("accuracy", {"float32", "tight"}))};
  contract.sum_depth = sum_depth_of(settings);
  return contract;
}

Layout layout_of(const Settings& settings) {
  return static_cast<Layout>(settings.choice("layout", {"channels-first", "channels-last"}));
}

const TensorOperation& operation() {
  static const TensorOperation declared{
      .name = "instance_norm",
      .family = "instance norm",
      .contract_source = "docs/instance-norm.md",
      .types = {F16::type, BF16::type, F32::type},
      .arguments = {{"input", {"images", "channels", "height", "width"}, true},
                    {.name = "scale", .axes = {"channels"}, .has_gradient = true, .is_weight = true, .neutral = 1},
                    {.name = "bias", .axes = {"channels"}, .has_gradient = true, .is_weight = true}},
      .parameters = {1e-5},
      .parameter_names = {"epsilon"},
      .results = {{"output", {"images", "channels", "height", "width"}}},
      .axes = {{"images", 2, 64, {8, 12, 24, 48}},
               {"channels", 3, 2048, {32, 48, 96, 160, 192, 320, 384, 640, 768, 1280}},
               {"height", 1, 1024, {7, 14, 28, 56, 112, 224}},
               {"width", 5, 16384, {7, 14, 28, 56, 112, 224, 768, 3072, 5120}}},
      .real_shapes = {{16, 64, 64, 64},
                      {2, 8, 200, 200},
                      {2, 64, 56, 56},
                      {2, 64, 33, 37},
                      {8, 256, 14, 14},
                      {64, 128, 7, 7},
                      {8, 2048, 7, 7}},
      .view_shapes = {{2, 64, 32, 32}, {3, 5, 6, 7}},
      .may_refuse_smallest = true,
      .options =
          {data_option("scale", "One factor for each channel"),
           data_option("bias", "One offset for each channel"),
           {"epsilon", "E", "What is added to the variance", Option::judge},
           {"accuracy", "float32|tight|stepwise",
            "tight: no allowance for a large mean. stepwise, for a formula: every step may round. Default: float32"},
           {"sum_depth", "N|any",
            "The most additions that one term passes through. Default: a tree's; for a formula, any"},
           {"leaky_relu", "ALPHA", "The slope of a leaky ReLU on the output. Default: none", Option::judge},
           {"layout", "channels-first|channels-last", "Default: channels-first"},
           data_option("grad_scale", "What the backward pass returned for the scale"),
           data_option("grad_bias", "What it returned for the bias")},
      .usage = "--input X --scale G --bias B --epsilon E --output Y",
      .sweep = sweep_kernel,
      .judge = judge_given};
  return declared;
}

const TensorOperation& operation_in(Layout layout, bool of_volumes) {
  const auto with_channels_last = [](TensorOperation moved) {
    const auto move_channels = [](auto& axes) { std::ranges::rotate(axes.begin() + 1, axes.begin() + 2, axes.end()); };
    move_channels(moved.axes);
    move_channels(moved.arguments.front().axes);
    move_channels(moved.results.front().axes);
    std::ranges::for_each(moved.real_shapes, move_channels);
    std::ranges::for_each(moved.view_shapes, move_channels);
    return moved;
  };
  static const TensorOperation volumes = [] {
    TensorOperation deeper = operation();
    deeper.arguments.front().axes = deeper.results.front().axes = {"images", "channels", "depth", "height", "width"};
    deeper.axes = {{"images", 2, 4, {8}, false},
                   {"channels", 3, 128, {320}, false},
                   {"depth", 2, 32, {48}, false},
                   {"height", 2, 8, {14}, false},
                   {"width", 3, 64, {96}, false}};
    deeper.real_shapes = {{1, 32, 16, 16, 16}};
    deeper.view_shapes = {{2, 16, 4, 4, 16}, {3, 5, 2, 3, 7}};
    return deeper;
  }();
  static const std::array last{with_channels_last(operation()), with_channels_last(volumes)};
  if (layout == Layout::channels_last) return last.at(of_volumes ? 1 : 0);
  return of_volumes ? volumes : operation();
}

}  // namespace halfcheck::verify::instance_norm
