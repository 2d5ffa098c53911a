#pragma once

#include <memory>
#include <utility>

#include "verify/operations/roi_pool/reference/reference.hpp"
#include "verify/tensor/tensor_case.hpp"

namespace halfcheck::verify::roi_pool {

/// Judges a forward pass bit for bit. Its outputs are the values and then, if there is one, a signed argmax.
/// Any NaN matches any NaN, and where NaN propagates, any NaN of the window may be the argmax.
class ForwardJudge {
 public:
  ForwardJudge(std::shared_ptr<const Problem> problem, const Model& model, int threads)
      : problem_(std::move(problem)), model_(model), threads_(threads), expected_(expect(*problem_, model, threads)) {}

  const Problem& problem() const { return *problem_; }
  const Model& model() const { return model_; }
  const Expected& expected() const { return expected_; }

  /// The judge of the same problem under another model.
  ForwardJudge under(const Model& model) const { return {problem_, model, threads_}; }

  Marks marks(const Outputs& outputs) const;
  Mark oracle_mark(const Outputs& outputs, std::size_t element) const;
  /// The mark of one element, if `window` is its window and `want` its result.
  Mark mark(const Outputs& outputs, std::size_t element, const Window& window, Pooled want) const;
  Witness describe(const Outputs& outputs, std::size_t element) const;

 private:
  /// A cell's bits in the type of the output.
  std::uint64_t as_stored(const Outputs& outputs, std::uint64_t bits) const;
  void judge_roi(const Outputs& outputs, int roi, Marks& marks) const;

  std::shared_ptr<const Problem> problem_;
  Model model_;
  int threads_;
  Expected expected_;
};

/// A case with everything but its subject.
TensorCase case_of(const std::shared_ptr<const ForwardJudge>& judge);

}  // namespace halfcheck::verify::roi_pool
