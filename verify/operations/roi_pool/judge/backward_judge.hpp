#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "verify/operations/roi_pool/judge/gradient_faults.hpp"
#include "verify/operations/roi_pool/reference/geometry.hpp"
#include "verify/tensor/tensor_case.hpp"

namespace halfcheck::verify::roi_pool {

/// What a backward pass is given, beside the shape and the boxes.
struct Gradients {
  Tensor values;
  Tensor argmax;  ///< I32
  /// False if the argmax is the reference's, which then says nothing of a box on which the contract is silent.
  bool argmax_is_given = true;
};

/// Judges a backward pass, whose one output is the gradient of the input. A cell with n gradients must be the rounding
/// of a number within gamma(n - 1) * sum |g| of their sum, which admits any order of additions in the accumulation
/// type.
class BackwardJudge {
 public:
  BackwardJudge(std::shared_ptr<const Problem> problem, const Windows& windows, Gradients gradients, int threads);

  const Problem& problem() const { return *problem_; }
  const Gradients& gradients() const { return gradients_; }

  Marks marks(const Outputs& outputs) const;
  Mark oracle_mark(const Outputs& outputs, std::size_t element) const;
  Witness describe(const Outputs& outputs, std::size_t element) const;
  GradientFaults faults(const Outputs& outputs) const;
  std::string diagnose(const Outputs& outputs) const { return faults(outputs).text(gradients_.values.type().format); }

 private:
  /// Calls `visit(cell, bits)` for each gradient of a plane, in the order of the output.
  template <class Visit>
  void for_each_gradient(std::size_t plane, Visit visit) const;
  std::vector<std::uint64_t> terms_of(std::size_t element) const;
  bool is_known(std::size_t plane) const { return known_images_[plane / problem_->shape.channels]; }

  std::shared_ptr<const Problem> problem_;
  Gradients gradients_;
  int threads_;
  std::vector<std::vector<int>> rois_of_;
  std::vector<bool> known_images_;
};

/// A case with everything but its subject.
TensorCase case_of(const std::shared_ptr<const BackwardJudge>& judge);

}  // namespace halfcheck::verify::roi_pool
