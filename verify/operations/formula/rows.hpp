#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "verify/tensor/tensor.hpp"

// The values of a formula's cases. A bound for sums in any order is wide on long rows, so these carry the power.
namespace halfcheck::verify::formula {

struct Position {
  std::size_t row;
  std::size_t column;
  std::size_t length;  ///< Of a row, which is the last axis.
  std::uint64_t random;
  std::uint64_t of_row;  ///< A random word that the whole row shares.
};

struct RowKind {
  std::string_view name;
  double (*value)(const Position& at);
};

/// The first is normal data.
std::span<const RowKind> row_kinds();
const RowKind& masked_rows();

/// Normal data, with one element in each row that a sum cannot lose unseen.
double ordinary_value(const Position& at);
/// Each of hard_rows() rows is of another kind.
double hard_value(const Position& at);
std::size_t hard_rows();

/// One element in each row, which reads one derivative or one weight out.
const RowKind& one_hot();
/// It is none of row_kinds(), since among other rows it would hide all that they add to a sum over rows.
const RowKind& lone_nan();
/// Normal data in whole sixteenths, whose dot products are exact in any order.
const RowKind& whole_numbers();
/// About four elements in each row, so that a long dot product has the bound of a short one.
const RowKind& sparse();

Tensor tensor_of(const TensorSpec& spec, double (*value)(const Position&), std::uint64_t seed,
                 std::size_t first_row = 0, int threads = 1);

/// All but about 64 rows and the last become zero, so that a sum down a column is a short one.
Tensor with_few_rows(Tensor tensor);

/// With zero for each infinity and NaN.
Tensor made_finite(Tensor tensor);

/// Many formulas take only positive numbers in some argument, as in a root.
Tensor magnitudes_of(Tensor tensor);

/// Consecutive patterns from `first`, of the tensor's type, or of half in a wider one.
Tensor patterns_of(const TensorSpec& spec, std::size_t first);

}  // namespace halfcheck::verify::formula
