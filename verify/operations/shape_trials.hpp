#pragma once

#include <string>
#include <vector>

#include "verify/operations/shape_check.hpp"

// The cases of a check of shapes, as data.
namespace halfcheck::verify {

struct Trial {
  using Edit = std::pair<std::string, std::function<void(Tensor&)>>;

  Extents shape;
  std::size_t hard = 0;  ///< As in CaseRequest.
  Form form = Form::plain;
  std::string formed{};           ///< As in TensorCase.
  std::size_t repeated_axis = 0;  ///< For Form::large.
  std::vector<Edit> edits{};

  /// "input is a transposed view"
  std::string form_text() const;
  /// "(2, 3, 1, 5), with hard values"
  std::string text() const;
};

/// Ordinary values at every shape, hard ones at those that may take a fast path, and then each form of each argument.
/// So the first failure is the simplest.
std::vector<Trial> trials_of(const ShapeSubject& subject, const Shapes& given, Level level);

/// The values go by the shape, so that naming it repeats the case.
TensorCase case_of(const ShapeSubject& subject, const Trial& trial, const RunOptions& options);

/// Makes the values of each argument in turn as plain as they can be while the trial still fails.
Trial with_plainest_values(const ShapeSubject& subject, Trial trial, const std::function<bool(const Trial&)>& fails);

}  // namespace halfcheck::verify
