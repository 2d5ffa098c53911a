#include "verify/operations/shape_cause.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "verify/system/wording.hpp"

namespace halfcheck::verify {
namespace {

struct Condition {
  std::string text;
  std::function<bool(const Extents&)> holds;
};

/// What is true of the product of `axes` in every failing shape.
void add_conditions(const TensorOperation& operation, const std::vector<std::string_view>& axes, const Failures& seen,
                    std::vector<Condition>& conditions) {
  const auto product = [&operation, axes](const Extents& shape) { return elements_of(operation, axes, shape); };
  std::size_t divisor = 0;
  std::size_t least = SIZE_MAX;
  std::size_t most = 0;
  std::size_t power = 2;  // the least that divides none
  for (const auto& [shape, failed] : seen) {
    if (!failed) continue;
    const std::size_t size = product(shape);
    divisor = std::gcd(divisor, size);
    least = std::min(least, size);
    most = std::max(most, size);
    power = std::max(power, std::size_t{2} << std::countr_zero(size));
  }
  const auto add = [&](std::string_view relation, std::size_t number, auto test) {
    conditions.push_back({fmt::format("{} is {}{}", fmt::join(axes, " x "), relation, grouped(number)),
                          [=](const Extents& shape) { return test(product(shape)); }});
  };
  if (least == most) add("", least, [=](std::size_t size) { return size == least; });
  add("a multiple of ", divisor, [=](std::size_t size) { return size % divisor == 0; });
  add("at least ", least, [=](std::size_t size) { return size >= least; });
  add("no multiple of ", power, [=](std::size_t size) { return size % power != 0; });
  add("at most ", most, [=](std::size_t size) { return size <= most; });
}

}  // namespace

Extents shrink(const TensorOperation& operation, Failures& seen,
               const std::function<std::optional<bool>(const Extents&)>& fails) {
  Extents smallest;
  for (const auto& [shape, failed] : seen) {
    if (failed && (smallest.empty() || largest_tensor(operation, shape) < largest_tensor(operation, smallest)))
      smallest = shape;
  }
  std::size_t budget = std::size_t{1} << 25;  // elements
  const auto fails_with = [&](std::size_t axis, std::size_t extent, Extents shape = {}) {
    if (shape.empty()) shape = smallest;
    shape[axis] = extent;
    const std::size_t cost = largest_tensor(operation, shape);
    if (!seen.contains(shape) && cost <= budget) {
      budget -= cost;
      if (const std::optional<bool> failed = fails(shape)) seen[shape] = *failed;
    }
    return seen.contains(shape) && seen.at(shape);
  };

  for (Extents before; std::exchange(before, smallest) != smallest;) {
    for (std::size_t k = 0; k < smallest.size(); ++k) {
      std::size_t passing = 0;
      for (std::size_t extent = 1; extent < smallest[k]; extent = extent < 4 ? extent + 1 : 2 * extent) {
        (fails_with(k, extent) ? smallest[k] : passing) = extent;
      }
      while (smallest[k] - passing > 1) {
        const std::size_t middle = std::midpoint(passing, smallest[k]);
        (fails_with(k, middle) ? smallest[k] : passing) = middle;
      }
    }
  }
  for (std::size_t k = 0; k < smallest.size(); ++k) {
    for (const std::size_t extent : {smallest[k] + 1, 2 * smallest[k], 2 * smallest[k] + 1, 3 * smallest[k]})
      fails_with(k, extent);
    // The same product, shared otherwise, tells a condition on it from one on its factors.
    for (std::size_t other = 0; other < smallest.size(); ++other) {
      if (other == k || smallest[other] % 2 != 0) continue;
      Extents halved = smallest;
      halved[other] /= 2;
      fails_with(k, 2 * smallest[k], halved);
    }
  }
  return smallest;
}

std::string failing_condition(const TensorOperation& operation, const Failures& seen) {
  const std::vector<Axis>& axes = operation.axes;
  std::vector<Condition> conditions;
  for (const Axis& axis : axes) add_conditions(operation, {axis.name}, seen, conditions);
  const std::size_t of_one_axis = conditions.size();
  for (std::size_t j = 0; j < axes.size(); ++j) {
    for (std::size_t i = 0; i < j; ++i) add_conditions(operation, {axes[i].name, axes[j].name}, seen, conditions);
  }
  for (const auto* roles : {&operation.arguments, &operation.results})
    add_conditions(operation, roles->front().axes, seen, conditions);

  const auto separates = [&](const Condition& first, const Condition& second) {
    return std::ranges::all_of(
        seen, [&](const auto& each) { return each.second || !first.holds(each.first) || !second.holds(each.first); });
  };
  for (const Condition& condition : conditions) {
    if (separates(condition, condition)) return condition.text;
  }
  // Among pairs of products, one would fit by chance.
  for (std::size_t j = 0; j < of_one_axis; ++j) {
    for (std::size_t i = 0; i < j; ++i) {
      if (separates(conditions[i], conditions[j])) return conditions[i].text + " and " + conditions[j].text;
    }
  }
  return "";
}

}  // namespace halfcheck::verify
