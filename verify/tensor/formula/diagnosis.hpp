#pragma once

#include <optional>
#include <string>
#include <vector>

#include "verify/system/syntax.hpp"
#include "verify/tensor/formula/judge.hpp"

namespace halfcheck::verify::formula {

/// What would explain a kernel's results. It is narrowed by one case after another, right ones too.
class Diagnosis {
 public:
  /// Evaluates the formula once for each explanation that is left.
  void consider(const Judge& judge, const Outputs& outputs);

  bool has_more_to_learn(bool from_a_failure) const {
    return is_first_ || !suspects_.empty() || (from_a_failure && (stepwise_admits_ || any_order_admits_));
  }

  /// "matches rounding `x * x` (line 3) to float16; accuracy='stepwise' would admit it"
  std::string text(Syntax syntax) const;

 private:
  struct Suspect {
    std::string label;
    std::size_t occurrence;  ///< Among the steps that have this label. Their numbers differ from shape to shape.
  };

  bool is_first_ = true;
  Type narrow_{};
  std::vector<Suspect> suspects_;
  bool stepwise_admits_ = true;
  bool any_order_admits_ = true;
};

}  // namespace halfcheck::verify::formula
