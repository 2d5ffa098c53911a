// `halfcheck judge instance_norm`: from options and files to a check.
#include <cmath>
#include <limits>
#include <utility>

#include <fmt/format.h>

#include "tools/cli/commands.hpp"
#include "verify/scalar/check/options.hpp"
#include "verify/operations/instance_norm/checks.hpp"

namespace halfcheck::cli {
namespace {

using verify::instance_norm::NormContract;
using verify::instance_norm::Problem;
using verify::instance_norm::Role;
using Shape = std::vector<std::size_t>;

InstanceNorm parameters_of(const OperationOptions& given) {
  InstanceNorm norm{.layout = chosen_layout(given), .epsilon = given.number("--epsilon")};
  if (norm.epsilon < 0) throw UsageError(fmt::format("--epsilon must not be negative: '{}'", given.text("--epsilon")));
  const double slope = given.has("--leaky-relu") ? given.number("--leaky-relu") : 1;
  if (std::abs(slope) > std::numeric_limits<float>::max()) {
    throw UsageError(fmt::format("--leaky-relu must fit a float: '{}'", given.text("--leaky-relu")));
  }
  norm.negative_slope = static_cast<float>(slope);
  return norm;
}

void take_shape(const TensorFile& input, InstanceNorm& norm) {
  const bool last = norm.layout == Layout::channels_last;
  input.require_rank(
      3, 5, last ? "(images, one to three spatial sizes, channels)" : "(images, channels, one to three spatial sizes)");
  if (input.tensor.size() == 0) input.refuse("it has no elements, so there is nothing to judge");
  Shape spatial(input.shape.begin() + (last ? 1 : 2), input.shape.end() - (last ? 1 : 0));
  spatial.insert(spatial.begin(), 3 - spatial.size(), 1);
  norm.images = input.shape.front();
  norm.channels = last ? input.shape.back() : input.shape[1];
  norm.depth = spatial[0];
  norm.height = spatial[1];
  norm.width = spatial[2];
}

TensorFile numbers(const OperationOptions& given, std::string_view option) {
  TensorFile file = given.tensor(option);
  file.require_type({verify::F16::type, verify::F32::type});
  return file;
}

}  // namespace

verify::Check judge_instance_norm(const OperationOptions& given) {
  const NormContract contract = instance_norm_contract(given);
  Problem problem{.norm = parameters_of(given)};
  const bool backward = given.has("--grad-input") || given.has("--grad-scale") || given.has("--grad-bias");
  if (!backward && given.has("--grad-output")) {
    throw UsageError("--grad-output needs a gradient to judge: --grad-input, --grad-scale or --grad-bias");
  }

  TensorFile input = numbers(given, "--input");
  take_shape(input, problem.norm);
  const auto read = [&](std::string_view option, bool per_channel) {
    TensorFile file = numbers(given, option);
    if (per_channel) {
      file.require_shape({problem.norm.channels}, "one for each channel of --input, as --layout finds them");
    } else {
      file.require_shape(input.shape, "that of --input");
    }
    return std::move(file.tensor);
  };
  problem.input = std::move(input.tensor);
  problem.scale = read("--scale", true);
  problem.bias = read("--bias", true);
  if (backward) problem.grad_output = read("--grad-output", false);

  std::vector<Role> roles;
  verify::Outputs outputs;
  for (const auto& [option, role] : {std::pair{"--output", Role::output},
                                     {"--grad-input", Role::grad_input},
                                     {"--grad-scale", Role::grad_scale},
                                     {"--grad-bias", Role::grad_bias}}) {
    const bool is_needed = role == Role::output && !backward;
    if (!is_needed && !given.has(option)) continue;
    roles.push_back(role);
    outputs.push_back(read(option, is_per_channel(role)));
  }
  const std::string parameters = fmt::format("{:a} {:a} {}", problem.norm.epsilon, problem.norm.negative_slope,
                                             static_cast<int>(problem.norm.layout));
  verify::Check check = check_of_given(std::move(problem), contract, roles, std::move(outputs));
  check.inputs = given.hash_of({"--input", "--scale", "--bias", "--grad-output"}, parameters);
  return check;
}

}  // namespace halfcheck::cli
