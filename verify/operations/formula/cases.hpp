#pragma once

#include "verify/operations/formula/checks.hpp"

// From a formula, a shape and some values to a case for the driver.
namespace halfcheck::verify::formula {

struct FormulaContract {
  std::size_t accuracy;  ///< The position of its name.
  std::uint64_t depth;
  bool is_finite;  ///< No input is infinite or NaN.
  bool saturates;

  explicit FormulaContract(const Settings& settings);

  std::string text(const std::map<std::string, std::string>& options, const std::vector<std::string>& gradients) const;
  Precision precision_for(const Problem& problem) const;
  std::shared_ptr<Judge> judge_of(const std::shared_ptr<const Problem>& problem, int threads) const;
};

/// Gives one floating input its values. Without one, the arguments have those of the example.
using Fill = std::function<Tensor(std::size_t input, const TensorSpec&, std::uint64_t seed)>;

struct Instance {
  std::shared_ptr<Judge> judge;
  std::vector<Parameter> parameters;
};

/// Those of one pass.
class Cases {
 public:
  Cases(FormulaSubject subject, bool is_backward, const Settings& settings);

  const FormulaSubject& subject() const { return subject_; }
  const TensorOperation& operation() const { return *subject_.operation; }
  /// The arguments, and then the results' gradients.
  const std::vector<TensorRole>& inputs() const { return inputs_; }
  const FormulaContract& contract() const { return contract_; }
  std::string contract_text() const;

  Instance instance_at(const CaseRequest& request, const Fill& values) const;
  TensorCase case_with(const Instance& instance) const;
  /// The first argument's values are the telling ones.
  TensorCase case_at(const CaseRequest& request) const;
  /// How many it takes until the first argument has had every kind of row.
  std::size_t hard_rounds(const Extents& shape) const;
  /// Whether a gradient may be a sum over so many rows that its bound is wide.
  bool has_many_rows(const Extents& shape) const;
  /// Whether two repeats of the inputs along an axis give two repeats of the very same balls.
  bool repeats_along(const Extents& shape, std::size_t axis) const;

 private:
  std::size_t rows_at(const Extents& shape) const;
  /// Its integer tensors are left for the formula to fill.
  Call call_at(const CaseRequest& request, const Fill& fill) const;
  Formula recorded(const Call& call, const Extents& shape) const;
  Tensor integers(const Formula& formula, std::size_t argument, const TensorSpec& spec, std::uint64_t seed) const;

  FormulaSubject subject_;
  FormulaContract contract_;
  bool has_given_shapes_;
  std::vector<TensorRole> inputs_;
  std::vector<WantedGradient> wanted_;
};

}  // namespace halfcheck::verify::formula
