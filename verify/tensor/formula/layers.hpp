#pragma once

#include "verify/tensor/formula/graph.hpp"

// The formulas of the built-in operations, and of the frameworks' functions of the same names. Each is along the last
// axis.
namespace halfcheck::verify::formula {

/// Gives a step the name by which a diagnosis knows it, beside the line that called for it.
Term named(std::string_view name, Term term);

Term softmax_of(Term x);
Term log_softmax_of(Term x);
/// Without the weights.
Term rms_norm_of(Term x, double epsilon);
Term layer_norm_of(Term x, double epsilon);
Term silu_of(Term x);
/// One loss for each row.
Term cross_entropy_of(Term x, Term target);

}  // namespace halfcheck::verify::formula
