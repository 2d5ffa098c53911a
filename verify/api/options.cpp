#include "verify/api/options.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "verify/api/translation.hpp"
#include "verify/mma/model.hpp"
#include "verify/system/names.hpp"

namespace halfcheck::verify {
namespace {

constexpr Option vectors_option =
    data_option("vectors", "Hex lines: operands, result, optional flags. - is standard input", Option::command_judge);

constexpr std::array mma_options{
    vectors_option,
    Option{"model", "NAME", "hopper (default), volta, ampere, ada or blackwell", Option::command_judge},
};

constexpr auto scalar_options = std::to_array<Option>({
    vectors_option,
    {"rounding", "MODE", "nearest-even (default), nearest-away, toward-zero, up or down"},
    {"max_ulp", "X", "The error allowed, from the unrounded value. Default: correct rounding"},
    {"max_abs", "X", "An absolute error that is allowed on top of that, across zero too"},
    {"range", "LO HI", "Only operands in this closed range", Option::both, Option::Takes::pair},
    {"finite", "", "Only finite operands", Option::both, Option::Takes::nothing},
    {"subnormals", "keep|flush", "flush makes subnormal operands and results zero. Default: keep"},
    {"min_max", "ieee|first", "first treats ties and NaN as std::min and std::max do. Default: ieee"},
    {"overflow", "format|saturate", "saturate gives the largest number, for inf too. Default: as the format says"},
    {"out_of_range", "open|saturate", "saturate also judges what the result's type lacks, as CUDA converts it"},
    {"views", "true|false", "false: the code requires contiguous, aligned arrays. Default: true", Option::sweep,
     Option::Takes::truth},
    {"host_mode", "note|fixed", "fixed fails a subject that follows the host's floating-point mode",
     Option::command_sweep},
});

constexpr std::array tensor_options{
    data_option("input", "What the forward pass was given"),
    data_option("output", "What it returned"),
    data_option("grad_output", "What the backward pass was given"),
    data_option("grad_input", "What it returned for the input"),
    Option{"dtype", "float16|bfloat16|float32", "The input's type, if its file holds raw bits or widened floats",
           Option::judge},
    Option{"output_dtype", "TYPE", "The same for the output and its gradient", Option::judge},
    Option{"weights_dtype", "TYPE", "The same for the other arguments and their gradients", Option::judge},
    Option{"shape", "N,C,...", "Only this shape, in the order of the input's axes. May be repeated",
           Option::command_sweep, Option::Takes::shapes},
    Option{"views", "true|false", "", Option::sweep, Option::Takes::truth},
    Option{"shapes", "", "", Option::python_sweep, Option::Takes::shapes},
};

void require_among(std::span<const Option> own, const Settings& settings, std::string_view name) {
  for (const OptionGroup& group : option_groups()) {
    for (const Option& option : group.options) {
      if (!settings.has(option.name) || std::ranges::count(own, option.name, &Option::name) != 0) continue;
      throw UsageError(fmt::format("{} is an option of {}, not of {}", settings.spell(option.name), group.name, name));
    }
  }
}

}  // namespace

std::vector<OptionGroup> option_groups() {
  std::vector<OptionGroup> groups{
      {"scalars", scalar_options}, {"tensor cores", mma_options}, {"tensors", tensor_options}};
  for (const TensorOperation* operation : tensor_operations()) groups.push_back({operation->name, operation->options});
  return groups;
}

std::vector<std::string> operation_names() {
  std::vector<std::string> names;
  for (const TensorOperation* operation : tensor_operations()) names.emplace_back(operation->name);
  for (const Operation& operation : operations()) names.push_back(operation.name);
  std::ranges::sort(names);
  return names;
}

AnyOperation AnyOperation::named(const std::string& name) {
  if (const Operation* operation = find_operation(name)) return {.scalar = operation};
  const auto found = std::ranges::find(tensor_operations(), name, &TensorOperation::name);
  if (found != tensor_operations().end()) return {.tensor = *found};
  if (mma::find_instruction(name) != nullptr)
    throw UsageError(fmt::format("{0} is judged from a file alone: halfcheck judge {0} --vectors FILE", name));
  std::vector<std::string> names = operation_names();
  for (const mma::Instruction& instruction : mma::instructions) names.emplace_back(instruction.name);
  throw unknown("operation", name, names);
}

std::vector<Option> AnyOperation::options() const {
  if (scalar != nullptr) return {scalar_options.begin(), scalar_options.end()};
  std::vector<Option> all = tensor->options;
  all.insert(all.begin(), tensor_options.begin(), tensor_options.end());
  return all;
}

void AnyOperation::require_own(const Settings& settings, std::string_view name) const {
  require_among(options(), settings, name);
}

void require_mma_options(const Settings& settings, std::string_view name) {
  require_among(mma_options, settings, name);
}

Rounding rounding_of(const Settings& settings) {
  return settings.has("rounding") ? choose("rounding", settings.text("rounding"), all_roundings)
                                  : Rounding::nearest_even;
}

Contract scalar_contract(const Operation& operation, const Settings& settings) {
  halfcheck::Contract contract{.max_ulp = settings.has("max_ulp") ? settings.number("max_ulp") : 0,
                               .flush_subnormals = settings.choice("subnormals", {"keep", "flush"}) == 1,
                               .keep_first = settings.choice("min_max", {"ieee", "first"}) == 1,
                               .saturate = settings.choice("out_of_range", {"open", "saturate"}) == 1,
                               .fixed_host_mode = settings.choice("host_mode", {"note", "fixed"}) == 1};
  contract.rounding = rounding_of(settings);
  contract.max_abs = settings.has("max_abs") ? settings.number("max_abs") : 0;
  if (settings.has("range")) contract.range = settings.pair("range");
  contract.finite = settings.has("finite");
  contract.saturate_overflow = settings.choice("overflow", {"format", "saturate"}) == 1;
  try {
    return api::contract_for(operation, contract);
  } catch (const std::invalid_argument& error) {
    std::vector<std::string> names;
    for (const char* name : {"max_ulp", "max_abs", "range", "rounding", "overflow"}) {
      if (settings.has(name) || (name == std::string_view("max_ulp") && settings.has("rounding")))
        names.push_back(settings.spell(name));
    }
    throw UsageError(fmt::format("{}; see {}", error.what(), fmt::join(names, " and ")));
  }
}

}  // namespace halfcheck::verify
