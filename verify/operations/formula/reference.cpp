#include "verify/operations/formula/reference.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <deque>
#include <numeric>

#include "verify/operations/formula/built_in.hpp"
#include "verify/operations/formula/taken_shapes.hpp"
#include "verify/operations/shapes.hpp"

namespace halfcheck::verify::formula {
namespace {

/// An operation with the text that it refers to.
struct Derived {
  TensorOperation operation;
  std::deque<std::string> words{};
  std::vector<Extents> lengths{};  ///< Of each axis, in each set of shapes.

  std::string_view keep(std::string word) { return words.emplace_back(std::move(word)); }

  std::string_view axis_for(const Example& argument, std::size_t axis) {
    Extents own;
    for (const Extents& shape : argument.shapes) {
      if (shape.size() != argument.shapes.front().size())
        throw UsageError(fmt::format("{} has the shape {} in the example, so it cannot have {}", argument.name,
                                     shape_text(argument.shapes.front()), shape_text(shape)));
      own.push_back(shape[axis]);
    }
    if (std::ranges::max(own) == 1) return "1";
    const auto known = std::ranges::find(lengths, own);
    if (known != lengths.end()) return operation.axes[known - lengths.begin()].name;
    lengths.push_back(own);
    const std::string_view name = keep(fmt::format("{}.shape[{}]", argument.name, axis));
    const bool is_first_row = operation.arguments.empty() && axis + 1 == argument.shapes.front().size();
    return operation.axes.emplace_back(is_first_row ? row_axis(name) : leading_axis(name)).name;
  }

  Extents grown_past(Extents shape, std::size_t elements) const {
    while (largest_tensor(operation, shape) <= elements && shape.front() < 1 << 24)
      shape.front() = 2 * shape.front() + 1;
    return shape;
  }

  /// Hundreds of long rows, as a kernel needs to loop over both.
  void add_many_long_rows() {
    const std::vector<std::string_view>& axes = operation.arguments.front().axes;
    if (axes.size() < 2) return;
    Extents shape;
    for (const Axis& axis : operation.axes) shape.push_back(axis.name == axes.back() ? 4104 : axis.small);
    if (largest_tensor(operation, shape) <= 1 << 21) operation.real_shapes.push_back(grown_past(shape, 1 << 21));
  }

  /// The example, a large shape like it, and two for views.
  void add_shapes(const Extents& example) {
    operation.real_shapes = {example, grown_past(example, 1 << 22)};
    Extents aligned = example;
    for (std::size_t& extent : aligned) {
      while (extent > 4 && largest_tensor(operation, aligned) > 1 << 17) extent = (extent + 1) / 2;
    }
    Extents ragged;
    for (const Axis& axis : operation.axes) ragged.push_back(axis.small + 2 * (ragged.size() % 3));
    operation.view_shapes = {aligned, ragged};
    if (aligned != example && largest_tensor(operation, example) <= 1 << 20) operation.view_shapes.front() = example;
  }

  /// For each pair of axes, a shape with many tiles along both.
  void add_tiled_shapes(const Extents& example) {
    for (std::size_t i = 0; i < example.size(); ++i) {
      for (std::size_t j = 0; j < i; ++j) {
        for (const std::size_t extent : {1283, 259, 131}) {
          Extents shape = example;
          for (std::size_t& other : shape) other = std::min<std::size_t>(other, 16);
          shape[i] = extent - extent / 5;
          shape[j] = extent;
          const double products = std::reduce(shape.begin(), shape.end(), 1.0, std::multiplies<double>());
          if (products > 0x1p26 || largest_tensor(operation, shape) > 1 << 21) continue;
          operation.real_shapes.push_back(shape);
          break;
        }
      }
    }
  }

  void keep_to(const std::function<Formula(const std::vector<TensorSpec>&)>& record, const Extents& example,
               std::vector<TensorSpec> specs) {
    fit_to_reference(operation, example, [&](const Extents& shape) {
      for (std::size_t k = 0; k < specs.size(); ++k)
        specs[k] = {specs[k].type, extents_of(operation, operation.arguments[k].axes, shape)};
      try {
        record(specs);
        return true;
      } catch (const UsageError&) {
        return false;
      }
    });
    std::ranges::for_each(operation.real_shapes, operation.fit);
    std::ranges::for_each(operation.view_shapes, operation.fit);
  }
};

}  // namespace

TensorOperation blank_operation(std::string_view name) {
  return {.name = name,
          .family = "formulas",
          .contract_source = "its reference",
          .types = types_of_results,
          .is_given_by_argument = true,
          .judges_on_device = true,
          .options = contract_options};
}

std::string result_name(std::size_t position) { return position == 0 ? "output" : fmt::format("output_{}", position); }

std::vector<Check> checks_of_reference(const std::string& name, const std::vector<Example>& arguments,
                                       const std::vector<Type>& result_types,
                                       const std::function<Formula(const std::vector<TensorSpec>&)>& record,
                                       const TensorSubject& subject, const Settings& settings) {
  const auto derived = std::make_shared<Derived>();
  TensorOperation& operation = derived->operation = blank_operation(derived->keep(name));
  const auto record_call = [record](const Call& call) {
    std::vector<TensorSpec> specs(call.tensors.size());
    std::ranges::transform(call.tensors, specs.begin(), &Tensor::spec);
    return record(specs);
  };
  FormulaSubject made{{derived, &operation}, subject, record_call, {}, result_types, {}};
  std::vector<TensorSpec> specs;
  for (const Example& argument : arguments) {
    TensorRole role{
        .name = argument.name, .has_gradient = argument.has_gradient, .is_index = !argument.type.is_floating()};
    for (std::size_t axis = 0; axis < argument.shapes.front().size(); ++axis)
      role.axes.push_back(derived->axis_for(argument, axis));
    operation.arguments.push_back(role);
    made.argument_types.push_back(argument.type);
    made.choices.push_back(argument.choices);
    if (argument.values) made.example_values.push_back(*argument.values);
    specs.emplace_back(argument.type, argument.shapes.front());
  }
  if (operation.axes.empty()) throw UsageError("every axis of the examples has one element, so no shape can be varied");
  std::vector<Extents> sets(arguments.front().shapes.size());
  for (const Extents& lengths : derived->lengths) {
    for (std::size_t set = 0; set < sets.size(); ++set) sets[set].push_back(lengths[set]);
  }
  made.example = sets.front();
  if (subject.has_backward && !operation.has_backward()) throw UsageError("no argument has a gradient");

  // A result's axes only say what a shape costs.
  const Formula formula = record(specs);
  require_result_types(formula, result_types);
  made.has_contractions = formula.has_contraction;
  for (const std::size_t result : formula.results) {
    TensorRole& role = operation.results.emplace_back(TensorRole{result_name(operation.results.size()), {}, true});
    for (const std::size_t extent : formula.nodes[result].shape) {
      const std::size_t axis = std::ranges::find(made.example, extent) - made.example.begin();
      role.axes.push_back(axis < operation.axes.size() ? operation.axes[axis].name : "1");
    }
  }
  derived->add_shapes(made.example);
  made.has_contractions ? derived->add_tiled_shapes(made.example) : derived->add_many_long_rows();
  if (sets.size() == 1) derived->keep_to(record, made.example, specs);

  Settings own = settings;
  std::vector<std::string> given;
  for (std::size_t set = 1; set < sets.size(); ++set) given.push_back(fmt::format("{}", fmt::join(sets[set], ",")));
  if (!given.empty()) own.set("shapes", fmt::format("{}", fmt::join(given, ";")));
  return checks_of(made, own);
}

}  // namespace halfcheck::verify::formula
