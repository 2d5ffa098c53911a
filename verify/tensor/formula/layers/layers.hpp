#pragma once

#include "verify/tensor/formula/graph.hpp"

// The formulas of the built-in operations, and of the frameworks' functions of the same names. Each is along the last
// axis.
namespace halfcheck::verify::formula {

/// Gives a step the name by which a diagnosis knows it, beside the line that called for it.
Term named(std::string_view name, Term term);

Term softmax_of(Term x);
Term log_softmax_of(Term x);
Term log_sum_exp_of(Term x);
/// Without the weights.
Term rms_norm_of(Term x, double epsilon);
Term layer_norm_of(Term x, double epsilon);
/// Along the second axis and all after it.
Term group_norm_of(Term x, int groups, double epsilon);
/// A weight or a bias that kernels may fold, with the moments, into one scale and one shift. It is then rounded once
/// more, and an infinite one may give NaN.
Term folded(Term weight);
Term silu_of(Term x);
/// `target` has a position for each row.
Term take_in_rows(Term x, Term target);
/// One loss for each row.
Term cross_entropy_of(Term x, Term target);

/// A step or a layer by its name, for those who record a formula. `number` is its epsilon, extent, axis or scale.
/// Attention's `traits` are the name of its type, and perhaps "causal" and "mask_adds".
Term apply_named(std::string_view name, const std::vector<Term>& operands, double number = 0,
                 const std::vector<std::string>& traits = {});

}  // namespace halfcheck::verify::formula
