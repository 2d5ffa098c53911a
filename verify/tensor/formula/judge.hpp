#pragma once

#include <memory>
#include <span>
#include <vector>

#include "verify/tensor/formula/evaluate.hpp"
#include "verify/tensor/formula/oracle.hpp"
#include "verify/tensor/formula/problem.hpp"
#include "verify/tensor/tensor_case.hpp"

namespace halfcheck::verify::formula {

struct Errors;

/// A result is right if some real in its ball rounds to it. The elements of all results are numbered end to end.
class Judge {
 public:
  Judge(std::shared_ptr<const Problem> problem, const Precision& precision, int threads);

  const Problem& problem() const { return *problem_; }
  const Precision& precision() const { return precision_; }
  int threads() const { return threads_; }
  const std::vector<Ball>& balls(std::size_t result) const { return expected_[result].balls; }

  Marks marks(const Outputs& outputs) const;
  /// By the same loop, for an element of the first result.
  Mark mark(const Outputs& outputs, std::size_t element) const;
  Mark oracle_mark(const Outputs& outputs, std::size_t element);
  Witness describe(const Outputs& outputs, std::size_t element) const;
  /// The nearest pattern that an element of the first result may not have.
  std::uint64_t just_outside(std::size_t element) const;

 private:
  struct Expected {
    Type type;
    bool is_gradient;
    std::vector<Ball> balls;
    std::vector<Mark> if_inside;  ///< `unjudged` where the ball is too wide to tell anything.
  };

  static Errors mark_range(const Expected& expected, const Tensor& output, std::size_t first, std::span<Mark> marks,
                           std::uint8_t* shares);
  void find_unjudged(const Node& node, Expected& expected) const;
  /// The result that holds an element, and its index there.
  std::pair<std::size_t, std::size_t> place_of(std::size_t element) const;

  std::shared_ptr<const Problem> problem_;
  Precision precision_;
  int threads_;
  std::vector<Expected> expected_;
  Oracle oracle_;
};

/// A case with everything but its subject and its diagnosis.
TensorCase case_of(const std::shared_ptr<Judge>& judge);

}  // namespace halfcheck::verify::formula
