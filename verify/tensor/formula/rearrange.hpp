#pragma once

#include <functional>

#include "verify/tensor/formula/graph.hpp"

// Moves that are made of views, and changes to a formula that is written.
namespace halfcheck::verify::formula {

Term transposed(Term source, std::size_t axis, std::size_t other_axis);
/// The last two axes.
Term transposed(Term source);
/// With zeros at the end of its last axis.
Term padded(Term source, std::size_t length);

/// Whether it is a view that has each element of its operand once, with no axis reversed.
bool only_reorders(Term term);
/// `moved` is such a view, or a reshape. This takes a tensor of its shape to the order of its operand.
Term moved_back(Term moved, Term tensor);

/// The formula with what `make` gives in place of one node.
Formula with_replaced(const Formula& formula, std::size_t id, const std::function<Term(Term)>& make);

}  // namespace halfcheck::verify::formula
