#include "verify/tensor/formula/problem.hpp"

#include <fmt/format.h>

#include "verify/tensor/device_tensor.hpp"

namespace halfcheck::verify::formula {

Type Problem::narrowest_type() const {
  Type narrowest = F32::type;
  const auto consider = [&](Type type) {
    if (type.is_floating() && !type.is_small_float() && type.bits < narrowest.bits) narrowest = type;
  };
  for (const Tensor& tensor : arguments) consider(tensor.type());
  std::ranges::for_each(result_types, consider);
  return narrowest;
}

std::size_t Problem::longest_sum() const {
  std::size_t longest = 1;
  for (const Node& node : formula.nodes) {
    if (is_reduction(node.step) || node.step == Step::contract)
      longest = std::max(longest, formula.nodes[node.operands[0]].shape.back());
  }
  return longest;
}

Witness Problem::witness(std::size_t result, std::size_t index, Ball ball, std::uint64_t got) const {
  const Type type = result_types[result];
  const Extents& shape = formula.nodes[formula.results[result]].shape;
  Extents place(shape.size());
  for (std::size_t axis = shape.size(), rest = index; axis-- > 0; rest /= shape[axis]) place[axis] = rest % shape[axis];
  std::string of_result = formula.results.size() == 1 ? "" : fmt::format(" of result {}", result);
  if (is_gradient(result))
    of_result = " of " + formula.gradients[result + formula.gradients.size() - formula.results.size()];
  Witness found{.got = show(type, got),
                .want = show(type, nearest_bits(type.format, ball.value)),
                .place = fmt::format("element {}{}, bound {:.2g}", shape_text(place), of_result, ball.radius)};
  for (const Tensor& tensor : arguments) {
    const bool is_aligned = tensor.shape().size() <= shape.size() &&
                            std::equal(tensor.shape().rbegin(), tensor.shape().rend(), shape.rbegin());
    if (is_aligned) found.inputs.push_back(show(tensor.type(), bits_of(tensor, index % tensor.size())));
  }
  return found;
}

std::uint64_t pattern_outside(Ball ball, Format format) {
  if (!std::isfinite(ball.value)) return 0;
  const std::uint64_t outermost =
      nearest_bits(format, std::copysign(std::abs(ball.value) + ball.radius * margin, ball.value));
  return format.is_finite(outermost) ? outermost + 1 : format.canonical_nan();
}

}  // namespace halfcheck::verify::formula
