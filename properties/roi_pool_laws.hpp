#pragma once

#include <ostream>

#include <rapidcheck.h>

#include <halfcheck/law.hpp>
#include "verify/operations/roi_pool/kernel.hpp"
#include "verify/run/run_context.hpp"

// Laws of ROI pool, for a kernel on either target. They use no reference, so they are a second opinion on the judges.
namespace halfcheck::verify::roi_pool {

/// How RapidCheck prints a counterexample.
void showValue(const Problem& problem, std::ostream& stream);

}  // namespace halfcheck::verify::roi_pool

namespace halfcheck::properties {

/// A small problem with many ties, values of every class, and ordinary boxes in and around the image. It shrinks toward
/// one box on one cell.
rc::Gen<verify::roi_pool::Problem> roi_problem(verify::Type type);

/// `context` must outlive the laws.
struct RoiPoolSubject {
  verify::roi_pool::Kernel kernel;
  const verify::RunContext* context;
};

/// An output has the bits of the cell that its argmax names. Without one it is 0, or what the maximum starts from.
Law output_is_its_winner(const RoiPoolSubject& subject);

/// Of a ROI's bins, the greatest is what a single bin gives, argmax included. Exact geometry, NaN ignored.
Law bins_cover_their_roi(const RoiPoolSubject& subject);

/// A ROI gives the same alone as among others.
Law rois_are_independent(const RoiPoolSubject& subject);

/// So does a channel.
Law channels_are_independent(const RoiPoolSubject& subject);

/// Exact geometry. Rounded geometry may read beside its ROI.
Law argmax_lies_inside_its_roi(const RoiPoolSubject& subject);

/// Gradients of 1 add up to the number of bins that have a winner.
Law gradient_is_conserved(const RoiPoolSubject& subject);

/// A cell that is set to +inf becomes the output of just the bins that it then wins, and changes no other.
Law raising_a_cell_changes_only_its_bins(const RoiPoolSubject& subject);

/// The backward pass is the transpose of the forward: with whole numbers g and w, the sum of g * w[argmax] over the
/// bins equals that of grad_input * w over the cells.
Law backward_is_the_transpose(const RoiPoolSubject& subject);

/// Those that the kernel's passes and contract imply.
std::vector<Law> roi_pool_laws(const RoiPoolSubject& subject);

}  // namespace halfcheck::properties
