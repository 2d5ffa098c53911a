#include "verify/operations/shapes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <set>
#include <sstream>

#include "verify/run/request.hpp"
#include "verify/system/wording.hpp"

namespace halfcheck::verify {
namespace {

std::size_t position_of(const TensorOperation& operation, std::string_view axis) {
  return std::ranges::find(operation.axes, axis, &Axis::name) - operation.axes.begin();
}

std::size_t aligned(const Axis& axis) { return std::min<std::size_t>(64, axis.most / 2); }
std::size_t ragged(const Axis& axis) { return aligned(axis) / 2 + 5; }

std::set<std::size_t> ladder(const Axis& axis) {
  std::set<std::size_t> extents(axis.real.begin(), axis.real.end());
  for (std::size_t power = 2; power <= axis.most; power *= 2) extents.insert({power - 1, power, power + 1});
  // Primes; and whole vectors and a half, for a guard that is weaker than its loads.
  for (const std::size_t extent : {11, 13, 53, 97, 251, 1009, 6, 12, 24, 48, 96, 1020})
    extents.insert(extent <= axis.most ? extent : 1);
  return extents;
}

class Generator {
 public:
  using Pins = std::vector<std::pair<std::size_t, std::size_t>>;

  explicit Generator(const TensorOperation& operation)
      : operation_(&operation), shapes_(operation.real_shapes.begin(), operation.real_shapes.end()) {
    shapes_.insert(operation.view_shapes.begin(), operation.view_shapes.end());
  }

  /// A shape with the pinned extents. The others start small or aligned, and are halved until the tensors are cheap.
  void add(const Pins& pins, bool others_aligned = false) {
    Extents shape;
    for (const Axis& axis : operation_->axes) shape.push_back(others_aligned ? aligned(axis) : axis.small);
    for (const auto& [axis, extent] : pins) shape[axis] = extent;
    while (cost(shape) > std::size_t{1} << (others_aligned ? 16 : 19)) {
      Extents best = shape;
      for (std::size_t k = 0; k < shape.size(); ++k) {
        if (std::ranges::count(pins, k, &Pins::value_type::first) != 0) continue;
        Extents halved = shape;
        halved[k] = (shape[k] + 1) / 2;
        if (cost(halved) < cost(best)) best = halved;
      }
      if (std::exchange(shape, best) == best) break;
    }
    if (operation_->fit != nullptr) operation_->fit(shape);
    // An axis that a tensor has twice is long twice.
    if (largest_tensor(*operation_, shape) <= std::size_t{1} << 23) shapes_.insert(shape);
  }

  Shapes smallest_first() const {
    Shapes sorted(shapes_.begin(), shapes_.end());
    std::ranges::stable_sort(sorted, {}, [&](const Extents& shape) { return cost(shape); });
    return sorted;
  }

 private:
  /// The sum of the extents breaks ties, so that the longest axis is the one to be halved.
  std::size_t cost(const Extents& shape) const {
    std::size_t elements = std::reduce(shape.begin(), shape.end());
    for (const auto* roles : {&operation_->arguments, &operation_->results}) {
      for (const TensorRole& role : *roles) elements += elements_of(*operation_, role.axes, shape);
    }
    return elements;
  }

  const TensorOperation* operation_;
  std::set<Extents> shapes_;
};

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(text + separator);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

/// `text` has an extent for each of the first axes; or a shape for each of the first arguments, between slashes.
Extents parse_shape(const TensorOperation& operation, const std::string& option, const std::string& text) {
  std::vector<std::string_view> all;
  all.reserve(operation.axes.size());
  for (const Axis& axis : operation.axes) all.push_back(axis.name);
  const auto refuse = [&](std::string_view cause) { throw UsageError(fmt::format("{} '{}' {}", option, text, cause)); };
  const std::vector<std::string> parts = split(replaced(replaced(text, "x", ","), " ", ""), '/');
  if (parts.size() > operation.arguments.size())
    refuse(fmt::format("has more shapes than {} has tensors", operation.name));

  Extents shape(all.size());
  for (std::size_t part = 0; part < parts.size(); ++part) {
    const std::vector<std::string> words = split(parts[part], ',');
    const std::vector<std::string_view>& own = operation.arguments[part].axes;
    const std::vector<std::string_view>& axes = parts.size() == 1 ? all : own;
    if (words.size() < std::min(own.size(), axes.size()) || words.size() > axes.size())
      refuse(fmt::format("must give {}", fmt::join(axes, ", ")));
    for (std::size_t k = 0; k < words.size(); ++k) {
      const std::size_t extent = parse_count("each extent of " + option, words[k], 1, most_shape_elements);
      const std::size_t axis = position_of(operation, axes[k]);
      if (axis < shape.size() && shape[axis] == 0) shape[axis] = extent;
      const std::size_t earlier = elements_of(operation, {axes[k]}, shape);
      if (earlier != extent)
        refuse(
            fmt::format("gives {} an extent of {}, which must be {}", operation.arguments[part].name, extent, earlier));
    }
  }
  const bool is_partial = std::ranges::count(shape, 0) != 0;
  for (std::size_t k = 0; k < shape.size(); ++k) {
    if (shape[k] == 0) shape[k] = operation.axes[k].real.front();
  }
  if (is_partial && operation.fit != nullptr) operation.fit(shape);
  if (largest_tensor(operation, shape) > most_shape_elements) refuse("has a tensor past the limit of 2^28 elements");
  return shape;
}

}  // namespace

std::size_t elements_of(const TensorOperation& operation, const std::vector<std::string_view>& axes,
                        const Extents& shape) {
  std::size_t elements = 1;
  for (const std::string_view axis : axes) {
    const std::size_t k = position_of(operation, axis);
    elements =
        std::min(elements * (k < shape.size() ? shape[k] : std::stoul(std::string(axis))), 64 * most_shape_elements);
  }
  return elements;
}

Extents extents_of(const TensorOperation& operation, const std::vector<std::string_view>& axes, const Extents& shape) {
  Extents extents;
  for (const std::string_view axis : axes) extents.push_back(elements_of(operation, {axis}, shape));
  return extents;
}

std::optional<std::size_t> axis_in(const TensorOperation& operation, std::string_view name, std::size_t axis) {
  for (const auto* roles : {&operation.arguments, &operation.results}) {
    for (const TensorRole& role : *roles) {
      const auto found = std::ranges::find(role.axes, operation.axes[axis].name);
      if ((name == role.name || name == "grad_" + role.name) && found != role.axes.end())
        return found - role.axes.begin();
    }
  }
  return std::nullopt;
}

std::size_t largest_tensor(const TensorOperation& operation, const Extents& shape) {
  std::size_t most = 0;
  for (const auto* roles : {&operation.arguments, &operation.results}) {
    for (const TensorRole& role : *roles) most = std::max(most, elements_of(operation, role.axes, shape));
  }
  return most;
}

std::string named_extents(const TensorOperation& operation, const Extents& shape) {
  std::string text;
  for (std::size_t k = 0; k < shape.size(); ++k)
    text += fmt::format("{}{} {}", k == 0 ? "" : ", ", operation.axes[k].name, shape[k]);
  return text;
}

Shapes shapes_at(const TensorOperation& operation, Level level) {
  Generator generator(operation);
  const std::vector<Axis>& axes = operation.axes;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    for (const std::size_t extent : ladder(axes[i])) {
      generator.add({{i, extent}});
      if (level != Level::quick) generator.add({{i, extent}}, true);
    }
    for (std::size_t extent = 1; level == Level::deep && extent <= std::min<std::size_t>(axes[i].most, 512); ++extent)
      generator.add({{i, extent}});
    if (axes[i].may_exceed_a_grid) generator.add({{i, 65537}});
    for (std::size_t j = 0; j < axes.size(); ++j) {
      if (j == i) continue;
      generator.add({{i, aligned(axes[i])}, {j, aligned(axes[j])}});
      generator.add({{i, aligned(axes[i])}, {j, ragged(axes[j])}});
      generator.add({{i, 1}, {j, axes[j].real.back()}});
    }
  }
  return generator.smallest_first();
}

Shapes given_shapes(const TensorOperation& operation, const Settings& settings,
                    const std::function<bool(std::size_t)>& takes_rank) {
  const char* option = settings.has("shape") ? "shape" : "shapes";
  if (!settings.has(option)) return {};
  Shapes shapes;
  for (const std::string& text : split(settings.text(option), ';')) {
    if (takes_rank && !takes_rank(split(replaced(text.substr(0, text.find('/')), "x", ","), ',').size())) continue;
    const Extents shape = parse_shape(operation, settings.spell(option), text);
    if (std::ranges::count(shapes, shape) == 0) shapes.push_back(shape);
  }
  return shapes;
}

}  // namespace halfcheck::verify
