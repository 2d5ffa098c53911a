#pragma once

#include <vector>

#include "verify/operations/formula/checks.hpp"
#include "verify/tensor/formula/layers/layers.hpp"

namespace halfcheck::verify::formula {

inline const std::vector<std::string_view> rows_and_columns{"rows", "columns"};

/// The axes of a formula whose rows, of the lengths that real networks have, lie along the last.
Axis leading_axis(std::string_view name);
Axis row_axis(std::string_view name);

struct Definition {
  /// From a term for each argument to the one result.
  Term (*result)(const std::vector<Term>& arguments, const Call& call);
  Arrange arrange = nullptr;
  RowLength row_length = nullptr;
  Extents example{32, 1024};
  /// In `judge`, this axis stands for any number of axes. Without it, the formula alone says which shapes fit.
  std::optional<std::string_view> any_axes = "rows";
  bool has_default_parameters = false;
  bool has_contractions = false;
  /// Changes copies of both, for options that make it another formula.
  void (*adapt)(TensorOperation&, Definition&, const Settings&) = nullptr;
  std::map<std::string, std::string> options{};  ///< As in FormulaSubject.
};

/// Completes an operation that has its name, arguments and parameters. Without axes, it is one on rows and columns.
/// `self` will return it.
TensorOperation with_formula(TensorOperation declared, const TensorOperation& (*self)(), const Definition& definition);

}  // namespace halfcheck::verify::formula
