#pragma once

#include <functional>
#include <string>
#include <vector>

#include "verify/operations/formula/checks.hpp"

// A formula that a user has recorded from a reference of their own.
namespace halfcheck::verify::formula {

/// An operation with the options of a formula, and no arguments.
TensorOperation blank_operation(std::string_view name);

/// "output", "output_1" and so on.
std::string result_name(std::size_t position);

struct Example {
  std::string name;
  Type type;
  /// Its shape in the example, and then in each set of shapes that the user gives.
  std::vector<Extents> shapes;
  std::vector<std::uint64_t> choices{};  ///< As in FormulaSubject, the least first.
  std::optional<Tensor> values{};
  bool has_gradient = false;
};

/// Axes that are equally long wherever the user has shown them vary together, and one of length 1 stays so.
/// Throws UsageError.
std::vector<Check> checks_of_reference(const std::string& name, const std::vector<Example>& arguments,
                                       const std::vector<Type>& result_types,
                                       const std::function<Formula(const std::vector<TensorSpec>&)>& record,
                                       const TensorSubject& subject, const Settings& settings);

}  // namespace halfcheck::verify::formula
