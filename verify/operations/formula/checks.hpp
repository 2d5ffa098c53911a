#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "verify/operations/operation.hpp"
#include "verify/tensor/formula/judge.hpp"

namespace halfcheck::verify::formula {

/// The options of every formula.
inline const std::vector<Option> contract_options{{"accuracy", "float32|stepwise", ""}, {"sum_depth", "N|any", ""}};

/// A kernel that is held to a formula.
struct FormulaSubject {
  /// It has the arguments' axes. The checks keep it alive.
  std::shared_ptr<const TensorOperation> operation;
  TensorSubject subject;
  /// The formula at the arguments' shapes. It throws UsageError for shapes that it does not take.
  std::function<Formula(const std::vector<TensorSpec>&)> record;
  std::vector<Type> argument_types;
  std::vector<Type> result_types;
  /// A shape that both take for certain.
  Extents example;
  /// For each argument that is no float, the patterns that it may have, unless the formula shows it to be an index.
  std::vector<std::vector<std::uint64_t>> choices{};
  /// The user's own arguments at that shape, unless they are large.
  std::vector<Tensor> example_values{};
};

/// Throws UsageError if a formula ends in a cast to one 16-bit type, and the kernel gives another.
void require_result_types(const Formula& formula, const std::vector<Type>& types);

/// The check of values, and that of shapes. Throws UsageError.
std::vector<Check> checks_of(const FormulaSubject& subject, const Settings& settings);

/// The check of results that were made elsewhere. Throws UsageError.
Check check_of_given(const TensorOperation& operation, Formula formula, std::vector<Tensor> arguments, Outputs outputs,
                     const Settings& settings);

}  // namespace halfcheck::verify::formula
