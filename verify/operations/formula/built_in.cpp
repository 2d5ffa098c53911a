#include "verify/operations/formula/built_in.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "verify/operations/formula/checks.hpp"

namespace halfcheck::verify::formula {
namespace {

Formula recorded(Definition definition, const std::vector<TensorSpec>& specs, const std::vector<double>& parameters) {
  Formula formula;
  std::vector<Term> terms;
  terms.reserve(specs.size());
  for (const TensorSpec& spec : specs) terms.push_back(argument(formula, terms.size(), spec));
  formula.results = {definition(terms, parameters).id};
  return formula;
}

std::vector<Check> sweep_kernel(const TensorOperation& operation, Definition definition, const TensorSubject& subject,
                                const Settings& settings) {
  std::vector<double> parameters;
  parameters.reserve(operation.parameters.size());
  for (const Parameter& parameter : operation.parameters) parameters.push_back(std::get<double>(parameter));
  std::vector<Type> types;
  types.reserve(operation.arguments.size());
  for (const TensorRole& role : operation.arguments)
    types.push_back(role.is_index ? I64::type : (role.is_weight ? subject.weights : subject.type));
  return checks_of(
      {.operation = {std::shared_ptr<void>(), &operation},
       .subject = subject,
       .record = [=](const std::vector<TensorSpec>& specs) { return recorded(definition, specs, parameters); },
       .argument_types = types,
       .result_types = {subject.output.value_or(subject.type)},
       .example = {32, 1024}},
      settings);
}

Check judge_given(const TensorOperation& operation, Definition definition, const Settings& settings) {
  std::vector<double> parameters;
  for (const std::string_view name : operation.parameter_names) {
    if (parameters.emplace_back(settings.number(name)) < 0)
      throw UsageError(settings.spell(name) + " must not be negative");
  }
  std::vector<Tensor> arguments;
  std::vector<TensorSpec> specs;
  for (const TensorRole& role : operation.arguments) {
    GivenTensor given = settings.tensor(role.name, role.is_index ? std::vector{I64::type, I32::type} : operation.types,
                                        role.is_weight ? "weights_dtype" : "dtype");
    given.require_elements();
    if (specs.empty()) given.require_rank(1, SIZE_MAX, {"any axes", "columns"});
    if (!specs.empty()) {
      const Extents& first = specs.front().shape;
      given.require_shape(
          Extents(role.axes.front() == "rows" ? first.begin() : first.end() - 1,
                  role.axes.back() == "rows" ? first.end() - 1 : first.end()),
          fmt::format("({}) of {}", fmt::join(role.axes, ", "), settings.spell(operation.arguments.front().name)));
    }
    specs.push_back(given.tensor.spec());
    arguments.push_back(std::move(given.tensor));
  }
  Outputs outputs;
  outputs.push_back(settings.tensor("output", operation.types, "output_dtype").tensor);
  return check_of_given(operation, recorded(definition, specs, parameters), std::move(arguments), std::move(outputs),
                        settings);
}

}  // namespace

Axis leading_axis(std::string_view name) { return {name, 3, 256, {8, 12, 24, 48, 197}}; }

Axis row_axis(std::string_view name) {
  return {name, 33, 16384, {768, 1280, 3072, 5120, 11008, 14336, 32000, 50257, 128256, 151936}};
}

TensorOperation with_formula(TensorOperation declared, const TensorOperation& (*self)(), Definition definition) {
  declared.family = "formulas";
  declared.contract_source = "docs/formulas.md";
  declared.types = {F16::type, BF16::type, F32::type};
  if (declared.results.empty()) declared.results = {{"output", rows_and_columns}};
  declared.axes = {leading_axis("rows"), row_axis("columns")};
  declared.real_shapes = {{1025, 4096}, {2048, 128}};
  declared.view_shapes = {{16, 1024}, {5, 37}};
  declared.options.insert(declared.options.end(), contract_options.begin(), contract_options.end());
  declared.sweep = [=](const TensorSubject& subject, const Settings& settings) {
    return sweep_kernel(self(), definition, subject, settings);
  };
  declared.judge = [=](const Settings& settings) { return judge_given(self(), definition, settings); };
  return declared;
}

}  // namespace halfcheck::verify::formula
