#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "verify/operations/shape_check.hpp"
#include "verify/tensor/formula/gradient.hpp"
#include "verify/tensor/formula/judge.hpp"

namespace halfcheck::verify::formula {

/// The options of every formula.
inline const std::vector<Option> contract_options{{"accuracy", "float32|stepwise|hopper-fp8", ""},
                                                  {"sum_depth", "N|any", ""},
                                                  {"overflow", "format|saturate", ""},
                                                  {"finite", "", "", Option::sweep, Option::Takes::nothing}};

/// Those of a reference's results.
inline const std::vector<Type> types_of_results{F16::type,  BF16::type,     F32::type,     E4M3::type,
                                                E5M2::type, E4M3FNUZ::type, E5M2FNUZ::type};

/// What a formula is recorded for. Its integer tensors are not filled yet.
struct Call {
  std::vector<Tensor> tensors;
  std::vector<Parameter> parameters;
};

/// Sets the parameters of a case, and the floats that say where.
using Arrange = void (*)(const CaseRequest& request, Call& call);
/// How many elements of the first argument make one row, if not those of its last axis.
using RowLength = std::size_t (*)(const Extents& shape);

/// A kernel that is held to a formula.
struct FormulaSubject {
  /// It has the arguments' axes. The checks keep it alive.
  std::shared_ptr<const TensorOperation> operation;
  TensorSubject subject;
  /// It throws UsageError for shapes that it does not take.
  std::function<Formula(const Call&)> record;
  std::vector<Type> argument_types;
  std::vector<Type> result_types;
  /// A shape that both take for certain.
  Extents example;
  /// For each argument that is no float, the patterns that it may have, unless the formula shows it to be an index.
  std::vector<std::vector<std::uint64_t>> choices{};
  /// The user's own arguments at that shape, unless they are large.
  std::vector<Tensor> example_values{};
  Arrange arrange = nullptr;
  RowLength row_length = nullptr;
  bool has_contractions = false;
  /// Those that chose the formula. The contract names them, and a failing case keeps them.
  std::map<std::string, std::string> options{};
};

/// Results that were made elsewhere. Either pass may be left out.
struct GivenResults {
  Outputs outputs{};
  std::vector<Tensor> grad_outputs{};
  std::vector<WantedGradient> wanted{};
  Outputs gradients{};  ///< One for each that is wanted.
};

/// Throws UsageError if a formula ends in a cast to one type, and the kernel gives another as wide.
void require_result_types(const Formula& formula, const std::vector<Type>& types);

/// For each pass, the check of values and that of shapes. Throws UsageError.
std::vector<Check> checks_of(const FormulaSubject& subject, const Settings& settings);

/// Throws UsageError.
Check check_of_given(const TensorOperation& operation, Formula formula, std::vector<Tensor> arguments,
                     GivenResults results, const Settings& settings,
                     const std::map<std::string, std::string>& options = {});

}  // namespace halfcheck::verify::formula
