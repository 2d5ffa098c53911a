#pragma once

#include <functional>
#include <string>

#include "verify/operations/shapes.hpp"
#include "verify/tensor/tensor_case.hpp"

namespace halfcheck::verify {

/// One case of a check of shapes. Its values follow from the seed alone.
struct CaseRequest {
  static constexpr std::size_t few_rows = SIZE_MAX;  ///< As `hard`: the output's gradient is zero in most rows.

  Extents shape;
  /// From 1 up, which round of the values that find faults of arithmetic it has. With 0 it has ordinary ones.
  std::size_t hard = 0;
  std::uint64_t seed = 0;
  int threads = 1;
  /// Each argument, and the output's gradient, passes through this before the reference sees it.
  std::function<void(std::string_view name, Tensor&)> edit = [](std::string_view, Tensor&) {};
};

/// One pass of a kernel, which refuses a shape or a view by throwing std::invalid_argument.
struct ShapeSubject {
  const TensorOperation* operation;
  Target target;
  std::string name;
  std::string contract;
  bool is_backward;
  Views views;
  std::function<TensorCase(const CaseRequest&)> case_at;
  /// How many rounds it takes until a shape has met every kind of hard value.
  std::function<std::size_t(const Extents&)> rounds = [](const Extents&) { return 1; };
  /// Whether a shape also has the round CaseRequest::few_rows.
  std::function<bool(const Extents&)> has_many_rows = [](const Extents&) { return false; };
  /// Whether tensors that repeat themselves along an axis give results that do so too.
  std::function<bool(const Extents& shape, std::size_t axis)> repeats_along =
      [axes = &operation->axes](const Extents& /*shape*/, std::size_t axis) {
        return axes->at(axis).name == "channels";
      };
};

/// The check at the generated shapes, or at `given` if there are any. Its id is that of the subject, with "shapes" or
/// "given-shapes" added.
Check shape_check(const ShapeSubject& subject, const Shapes& given);

}  // namespace halfcheck::verify
