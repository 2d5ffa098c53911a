#pragma once

#include <functional>
#include <vector>

#include "verify/operations/operation.hpp"
#include "verify/tensor/formula/layers.hpp"

namespace halfcheck::verify::formula {

inline const std::vector<std::string_view> rows_and_columns{"rows", "columns"};

/// From the arguments, and the parameters, to the one result.
using Definition = Term (*)(const std::vector<Term>& arguments, const std::vector<double>& parameters);

/// The axes of a formula whose rows, of the lengths that real networks have, lie along the last.
Axis leading_axis(std::string_view name);
Axis row_axis(std::string_view name);

/// Completes an operation on rows that has its name, arguments and parameters. `self` will return it.
TensorOperation with_formula(TensorOperation declared, const TensorOperation& (*self)(), Definition definition);

}  // namespace halfcheck::verify::formula
