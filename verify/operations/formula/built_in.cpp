#include "verify/operations/formula/built_in.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cctype>
#include <cmath>
#include <map>

#include "verify/tensor/device_tensor.hpp"

namespace halfcheck::verify::formula {
namespace {

Formula recorded(const Definition& definition, const Call& call) {
  Formula formula;
  std::vector<Term> terms;
  terms.reserve(call.tensors.size());
  for (const Tensor& tensor : call.tensors) terms.push_back(argument(formula, terms.size(), tensor.spec()));
  formula.results = {definition.result(terms, call).id};
  return formula;
}

bool is_integer(const TensorRole& role) { return role.is_index && !role.is_weight; }

std::pair<TensorOperation, Definition> adapted(TensorOperation operation, Definition definition,
                                               const Settings& settings) {
  if (definition.adapt != nullptr) definition.adapt(operation, definition, settings);
  return {std::move(operation), std::move(definition)};
}

std::vector<Check> sweep_kernel(const TensorOperation& operation, const Definition& definition,
                                const TensorSubject& subject, const Settings& settings) {
  std::vector<Type> types;
  types.reserve(operation.arguments.size());
  for (const TensorRole& role : operation.arguments)
    types.push_back(is_integer(role) ? I64::type : (role.is_weight ? subject.weights : subject.type));
  return checks_of({.operation = std::make_shared<TensorOperation>(operation),
                    .subject = subject,
                    .record = std::bind_front(recorded, definition),
                    .argument_types = types,
                    .result_types = {subject.output.value_or(subject.type)},
                    .example = definition.example,
                    .arrange = definition.arrange,
                    .row_length = definition.row_length,
                    .has_contractions = definition.has_contractions,
                    .options = definition.options},
                   settings);
}

/// A parameter of the same kind as `like`.
Parameter given_parameter(const Settings& settings, std::string_view name, const Parameter& like) {
  const auto whole = [&](double value) {
    if (std::abs(value) <= 0x1p30 && value == std::floor(value)) return static_cast<int>(value);
    throw UsageError(fmt::format("{} takes a whole number, not '{}'", settings.spell(name), settings.text(name)));
  };
  if (std::holds_alternative<bool>(like)) return settings.choice(name, {"false", "true"}) == 1;
  if (std::holds_alternative<int>(like)) return whole(settings.number(name));
  if (!std::holds_alternative<double>(like))
    return std::pair{whole(settings.pair(name)[0]), whole(settings.pair(name)[1])};
  if (settings.number(name) < 0) throw UsageError(settings.spell(name) + " must not be negative");
  return settings.number(name);
}

GivenTensor given_argument(const TensorOperation& operation, const TensorRole& role, const Settings& settings) {
  // ROI pool's name for the boxes will do too.
  const std::string name = role.name == "boxes" && !settings.has("boxes") && settings.has("rois") ? "rois" : role.name;
  std::vector<Type> types = is_integer(role) ? std::vector{I64::type, I32::type} : operation.types;
  if (role.is_mask) types.insert(types.begin(), Bool::type);
  GivenTensor given = settings.tensor(name, types, role.is_weight ? "weights_dtype" : "dtype");
  given.require_elements();
  if (role.is_index && role.is_weight) given.tensor = on_host(std::move(given.tensor));  // the graph depends on them
  return given;
}

/// Each axis has the extents of the first tensor that shows it.
std::vector<Tensor> given_arguments(const TensorOperation& operation, std::optional<std::string_view> any_axes,
                                    const Settings& settings) {
  std::map<std::string_view, Extents> extents;
  std::vector<Tensor> tensors;
  for (const TensorRole& role : operation.arguments) {
    GivenTensor given = given_argument(operation, role, settings);
    if (!any_axes) {
      tensors.push_back(std::move(given.tensor));
      continue;
    }
    std::vector<std::string_view> words = role.axes;
    std::ranges::replace(words, *any_axes, std::string_view("any axes"));
    const bool is_open = words != role.axes;
    if (tensors.empty() || !extents.contains(role.axes.front()))
      given.require_rank(words.size() - (is_open ? 1 : 0), is_open ? SIZE_MAX : words.size(), words);
    const Extents& shape = given.tensor.shape();
    Extents wanted;
    for (const std::string_view axis : role.axes) {
      if (std::isdigit(axis.front()) != 0) extents[axis] = extents_of(operation, {axis}, {});
      if (!extents.contains(axis)) {
        const std::size_t* first = shape.data() + wanted.size();
        extents[axis] = Extents(first, first + (axis == any_axes ? shape.size() + 1 - words.size() : 1));
      }
      wanted.insert(wanted.end(), extents[axis].begin(), extents[axis].end());
    }
    given.require_shape(wanted, fmt::format("({}), by {}", fmt::join(role.axes, ", "),
                                            settings.spell(operation.arguments.front().name)));
    tensors.push_back(std::move(given.tensor));
  }
  return tensors;
}

Check judge_given(const TensorOperation& operation, const Definition& definition, const Settings& settings) {
  Call call{.parameters = operation.parameters};
  for (std::size_t k = 0; k < call.parameters.size(); ++k) {
    const std::string_view name = operation.parameter_names[k];
    if (settings.has(name) || !definition.has_default_parameters)
      call.parameters[k] = given_parameter(settings, name, call.parameters[k]);
  }
  call.tensors = given_arguments(operation, definition.any_axes, settings);

  GivenResults results;
  for (std::size_t k = 0; k < operation.arguments.size(); ++k) {
    const TensorRole& role = operation.arguments[k];
    const std::string name = "grad_" + role.name;
    if (!role.has_gradient || !settings.has(name)) continue;
    results.wanted.push_back({k, settings.spell(name)});
    results.gradients.push_back(
        settings.tensor(name, operation.types, role.is_weight ? "weights_dtype" : "dtype").tensor);
  }
  if (settings.has("grad_output") || !results.wanted.empty())
    results.grad_outputs.push_back(settings.tensor("grad_output", operation.types, "output_dtype").tensor);
  if (settings.has("output") || results.grad_outputs.empty())
    results.outputs.push_back(settings.tensor("output", operation.types, "output_dtype").tensor);

  // Unless it is stated, a pair is the size of the output.
  const Extents& shape = (results.outputs.empty() ? results.grad_outputs : results.outputs).front().shape();
  for (std::size_t k = 0; k < call.parameters.size() && shape.size() >= 2; ++k) {
    if (std::holds_alternative<std::pair<int, int>>(call.parameters[k]) && !settings.has(operation.parameter_names[k]))
      call.parameters[k] = std::pair{static_cast<int>(shape[shape.size() - 2]), static_cast<int>(shape.back())};
  }
  Formula formula = recorded(definition, call);
  return check_of_given(operation, std::move(formula), std::move(call.tensors), std::move(results), settings,
                        definition.options);
}

}  // namespace

Axis leading_axis(std::string_view name) { return {name, 3, 256, {8, 12, 24, 48, 197}}; }

Axis row_axis(std::string_view name) {
  return {name, 33, 16384, {768, 1280, 3072, 5120, 11008, 14336, 32000, 50257, 128256, 151936}};
}

TensorOperation with_formula(TensorOperation declared, const TensorOperation& (*self)(), const Definition& definition) {
  declared.family = "formulas";
  declared.contract_source = "docs/formulas.md";
  declared.types = {F16::type, BF16::type, F32::type};
  if (declared.results.empty()) declared.results = {{"output", rows_and_columns}};
  if (declared.axes.empty()) {
    declared.axes = {leading_axis("rows"), row_axis("columns")};
    declared.real_shapes = {{1025, 4096}, {2048, 128}};
    declared.view_shapes = {{16, 1024}, {5, 37}};
  }
  declared.judges_on_device = true;
  declared.options.insert(declared.options.end(), contract_options.begin(), contract_options.end());
  declared.sweep = [=](const TensorSubject& subject, const Settings& settings) {
    const auto [operation, own] = adapted(self(), definition, settings);
    return sweep_kernel(operation, own, subject, settings);
  };
  declared.judge = [=](const Settings& settings) {
    const auto [operation, own] = adapted(self(), definition, settings);
    return judge_given(operation, own, settings);
  };
  return declared;
}

}  // namespace halfcheck::verify::formula
