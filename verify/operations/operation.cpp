#include "verify/operations/operation.hpp"

#include <fmt/format.h>

#include <cmath>

namespace halfcheck::verify {

// Each name is a namespace that defines `operation()`.
#define HALFCHECK_TENSOR_OPERATIONS(X) \
  X(roi_pool)                          \
  X(instance_norm)                     \
  X(softmax)                           \
  X(log_softmax)                       \
  X(rms_norm)                          \
  X(layer_norm)                        \
  X(group_norm)                        \
  X(cross_entropy)                     \
  X(roi_align)                         \
  X(swiglu)                            \
  X(matmul)                            \
  X(attention)                         \
  X(mxfp8)                             \
  X(mxfp4)                             \
  X(nvfp4)                             \
  X(quantize)

#define HALFCHECK_DECLARE(name)       \
  namespace name {                    \
  const TensorOperation& operation(); \
  }
#define HALFCHECK_ADDRESS(name) &name::operation(),

HALFCHECK_TENSOR_OPERATIONS(HALFCHECK_DECLARE)

const std::vector<const TensorOperation*>& tensor_operations() {
  static const std::vector<const TensorOperation*> all{HALFCHECK_TENSOR_OPERATIONS(HALFCHECK_ADDRESS)};
  return all;
}

std::optional<std::uint64_t> sum_depth_of(const Settings& settings) {
  if (!settings.has("sum_depth")) return std::nullopt;
  if (settings.text("sum_depth") == "any") return any_order;
  const double depth = settings.number("sum_depth");
  if (depth >= 1 && depth <= 0x1p53 && depth == std::floor(depth)) return static_cast<std::uint64_t>(depth);
  throw UsageError(fmt::format("{} takes a whole number from 1 up, not '{}'", settings.spell("sum_depth"),
                               settings.text("sum_depth")));
}

std::string depth_advice(Syntax syntax, std::uint64_t depth) {
  return fmt::format("{} would admit it, should the kernel's sums really be that deep; {} admits every order",
                     spell(syntax, "sum_depth", std::to_string(depth)), spell(syntax, "sum_depth", "any"));
}

std::vector<TensorRole> TensorOperation::inputs(bool is_backward) const {
  std::vector<TensorRole> roles = arguments;
  for (const TensorRole& role : results) {
    if (is_backward && (role.has_gradient || &role == results.data()))
      roles.push_back({.name = "grad_" + role.name, .axes = role.axes, .neutral = 1});
  }
  return roles;
}

std::vector<TensorRole> TensorOperation::outputs(bool is_backward) const {
  if (!is_backward) return results;
  std::vector<TensorRole> roles;
  for (const TensorRole& role : arguments) {
    if (role.has_gradient)
      roles.push_back({.name = "grad_" + role.name, .axes = role.axes, .is_weight = role.is_weight});
  }
  return roles;
}

Check TensorOperation::blank_check(Target target, std::string_view subject, std::string contract) const {
  return {.id = fmt::format("{}/{}/{}", name, name_of(target), subject),
          .operation = std::string(name),
          .family = std::string(family),
          .target = target,
          .describe = [rules = std::move(contract), source = contract_source](Result& result) {
            result.contract = rules;
            result.contract_source = source;
          }};
}

}  // namespace halfcheck::verify
