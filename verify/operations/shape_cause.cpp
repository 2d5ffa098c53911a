#include "verify/operations/shape_cause.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include <array>
#include "verify/system/wording.hpp"

namespace halfcheck::verify {
namespace {

struct Condition {
  std::string text;
  std::function<bool(const Extents&)> holds;
  bool is_of_alignment = false;
  bool is_upper_limit = false;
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
    conditions.push_back({fmt::format("{} is {}{}", fmt::join(axes, " * "), relation, grouped(number)),
                          [=](const Extents& shape) { return test(product(shape)); }});
  };
  if (least == most) add("", least, [=](std::size_t size) { return size == least; });
  add("a multiple of ", divisor, [=](std::size_t size) { return size % divisor == 0; });
  conditions.back().is_of_alignment = true;
  add("at least ", least, [=](std::size_t size) { return size >= least; });
  add("no multiple of ", power, [=](std::size_t size) { return size % power != 0; });
  conditions.back().is_of_alignment = true;
  add("at most ", most, [=](std::size_t size) { return size <= most; });
  conditions.back().is_upper_limit = true;
}

/// The conditions that hold for every failing shape and for no passing one, the simplest first.
std::vector<Condition> fitting_conditions(const TensorOperation& operation, const Failures& seen) {
  const std::vector<Axis>& axes = operation.axes;
  std::vector<Condition> conditions;
  for (const Axis& axis : axes) add_conditions(operation, {axis.name}, seen, conditions);
  const std::size_t of_one_axis = conditions.size();
  for (std::size_t j = 0; j < axes.size(); ++j) {
    for (std::size_t i = 0; i < j; ++i) add_conditions(operation, {axes[i].name, axes[j].name}, seen, conditions);
  }
  for (const auto* roles : {&operation.arguments, &operation.results})
    add_conditions(operation, roles->front().axes, seen, conditions);

  std::vector<Condition> fitting;
  const auto keep_if_it_fits = [&](const Condition& condition) {
    if (std::ranges::all_of(seen, [&](const auto& each) { return condition.holds(each.first) == each.second; }))
      fitting.push_back(condition);
  };
  std::ranges::for_each(conditions, keep_if_it_fits);
  if (!fitting.empty()) return fitting;
  // Among pairs of products, one would fit by chance. So would an upper limit, where a fault seldom shows.
  for (std::size_t j = 0; j < of_one_axis; ++j) {
    for (std::size_t i = 0; i < j; ++i) {
      if (conditions[i].is_upper_limit || conditions[j].is_upper_limit) continue;
      keep_if_it_fits({conditions[i].text + " and " + conditions[j].text,
                       [first = conditions[i].holds, second = conditions[j].holds](const Extents& shape) {
                         return first(shape) && second(shape);
                       }});
    }
  }
  return fitting;
}

/// Shapes that differ in one extent or two. The nearest come first: those of one change, and those that keep a product.
std::vector<std::pair<Extents, bool>> neighbours_of(const Extents& shape) {
  const auto changed = [](Extents extents, std::size_t axis, std::size_t how) {
    const std::size_t extent = extents[axis];
    extents[axis] = std::array{extent - extent / 2, 2 * extent, extent + 1, 3 * extent}.at(how);
    return extents;
  };
  std::vector<std::pair<Extents, bool>> neighbours;
  for (std::size_t first = 0; first < 4 * shape.size(); ++first) {
    const Extents once = changed(shape, first / 4, first % 4);
    neighbours.emplace_back(once, true);
    for (std::size_t second = 0; second < 4 * shape.size(); ++second) {
      neighbours.emplace_back(changed(once, second / 4, second % 4), first % 4 == 0 && second % 4 == 1);
    }
  }
  std::ranges::stable_partition(neighbours, &std::pair<Extents, bool>::second);
  return neighbours;
}

class Search {
 public:
  Search(const TensorOperation& operation, Failures& seen,
         const std::function<std::optional<bool>(const Extents&)>& fails)
      : operation_(&operation), seen_(&seen), fails_(&fails) {}

  Extents shrink() {
    Extents smallest;
    for (const auto& [shape, failed] : *seen_) {
      if (failed && (smallest.empty() || cost(shape) < cost(smallest))) smallest = shape;
    }
    for (Extents before; std::exchange(before, smallest) != smallest;) {
      for (std::size_t k = 0; k < smallest.size(); ++k) {
        std::size_t passing = 0;
        const auto try_extent = [&](std::size_t extent) {
          Extents shape = smallest;
          shape[k] = extent;
          (outcome_of(shape) == true ? smallest[k] : passing) = extent;
        };
        for (std::size_t extent = 1; extent < smallest[k]; extent = extent < 4 ? extent + 1 : 2 * extent)
          try_extent(extent);
        while (smallest[k] - passing > 1) try_extent(std::midpoint(passing, smallest[k]));
      }
    }
    return smallest;
  }

  /// Few failures fit many conditions. So it tries neighbours of a failing shape: the nearest in any case, and others
  /// on which the conditions disagree. If it cannot afford one of those, it names none.
  ShapeCause settle(const Extents& failing) {
    budget_ = most_elements;
    std::vector<Condition> fitting = fitting_conditions(*operation_, *seen_);
    for (const auto& [shape, is_nearest] : neighbours_of(failing)) {
      if (fitting.empty()) break;
      const auto holds = [&](const Condition& condition) { return condition.holds(shape); };
      const bool agree = std::ranges::all_of(fitting, holds) || std::ranges::none_of(fitting, holds);
      if (seen_->contains(shape) || (agree && (!is_nearest || cost(shape) > budget_ / 16))) continue;
      if (cost(shape) > budget_) return {failing};
      if (outcome_of(shape)) fitting = fitting_conditions(*operation_, *seen_);
    }
    return fitting.empty() ? ShapeCause{failing}
                           : ShapeCause{failing, fitting.front().text, fitting.front().is_of_alignment};
  }

 private:
  static constexpr std::size_t most_elements = std::size_t{1} << 25;

  std::size_t cost(const Extents& shape) const { return largest_tensor(*operation_, shape); }

  std::optional<bool> outcome_of(const Extents& shape) {
    if (!seen_->contains(shape) && cost(shape) <= budget_) {
      budget_ -= cost(shape);
      if (const std::optional<bool> failed = (*fails_)(shape)) (*seen_)[shape] = *failed;
    }
    return seen_->contains(shape) ? std::optional(seen_->at(shape)) : std::nullopt;
  }

  const TensorOperation* operation_;
  Failures* seen_;
  const std::function<std::optional<bool>(const Extents&)>* fails_;
  std::size_t budget_ = most_elements;
};

}  // namespace

ShapeCause find_cause(const TensorOperation& operation, Failures& seen,
                      const std::function<std::optional<bool>(const Extents&)>& fails) {
  Search search(operation, seen, fails);
  const Extents smallest = search.shrink();
  return std::ranges::all_of(seen, &Failures::value_type::second) ? ShapeCause{smallest} : search.settle(smallest);
}

}  // namespace halfcheck::verify
