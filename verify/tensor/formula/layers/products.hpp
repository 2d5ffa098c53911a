#pragma once

#include <optional>

#include "verify/tensor/formula/graph.hpp"

// Formulas that are made of contractions, with the faults that their kernels are known to have.
namespace halfcheck::verify::formula {

/// As in NumPy, for operands of two axes or more.
Term matmul_of(Term a, Term b);

/// `sum` is an addition or a subtraction. A kernel may begin a contraction's sum with what is added to it.
Term with_shared_sums(Step sum, Term a, Term b);

struct Attention {
  Term query;
  Term key;
  Term value;
  std::optional<Term> mask{};
  bool mask_adds = false;  ///< It is added to the scores. Otherwise it is true for the keys that count.
  bool is_causal = false;  ///< Query i sees the keys up to i.
  std::optional<double> scale{};
  Type type = F16::type;  ///< What the weights and their gradients may be stored in.
};

/// Each tensor is (..., length, depth). Along the axis before those, several queries may share a key.
Term attention_of(const Attention& attention);

}  // namespace halfcheck::verify::formula
