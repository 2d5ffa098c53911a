#pragma once

#include <optional>
#include <string>
#include <vector>

#include "verify/system/syntax.hpp"
#include "verify/tensor/formula/judge.hpp"

namespace halfcheck::verify::formula {

std::size_t largest_node(const Formula& formula);

/// What would explain a kernel's results. It is narrowed by one case after another, right ones too.
class Diagnosis {
 public:
  using MarksUnder = std::function<std::vector<Mark>(const Problem&, const Precision&)>;

  /// Evaluates the formula once for each explanation that is left.
  void consider(const Problem& problem, const Precision& stated, const std::vector<Mark>& own,
                const MarksUnder& marks_under);
  void consider(const Judge& judge, const Outputs& outputs);

  bool has_more_to_learn(bool from_a_failure) const {
    return is_first_ || !suspects_.empty() ||
           (from_a_failure && (mended_by_stepwise_ || mended_by_any_order_ || mended_by_short_accumulator_ ||
                               mended_by_other_overflow_ > 0 || !faults_.empty()));
  }

  /// "matches rounding `x * x` (line 3) to float16; accuracy='stepwise' would admit it"
  std::string text(Syntax syntax) const;

 private:
  struct Suspect {
    std::string label;
    std::size_t occurrence;  ///< Among the steps that have this label. Their numbers differ from shape to shape.
  };

  /// One of the formula's own.
  struct SuspectedFault : Suspect {
    bool is_of_a_type;
    std::size_t form = 0;    ///< That which fitted last.
    std::size_t fitted = 0;  ///< The failing cases in which it makes no element wrong, and most failures right.
    std::size_t missed = 0;  ///< Those in which some element stays wrong.
  };

  /// How many failures become right in a changed problem, if none stays. The others become unjudged.
  using MendedBy = std::function<std::optional<std::ptrdiff_t>(const Problem&, const Precision&)>;

  void consider_contracts(const Problem& problem, const Precision& stated, const MendedBy& mended_by);
  /// Adds the looser contracts that would admit the subject.
  void add_advice(Syntax syntax, bool names_a_rounding, std::vector<std::string>& parts) const;
  void consider_faults(const Problem& problem, const Precision& stated, std::ptrdiff_t failures,
                       const MendedBy& mended_by);

  bool is_first_ = true;
  std::ptrdiff_t failures_ = 0;
  std::size_t failing_cases_ = 0;
  std::vector<SuspectedFault> faults_;
  Type narrow_{};
  std::vector<Suspect> suspects_;
  // Nothing once a failure stays. A contract that only leaves failures unjudged is not advised.
  std::optional<std::ptrdiff_t> mended_by_stepwise_ = 0;
  std::optional<std::ptrdiff_t> mended_by_any_order_ = 0;
  std::optional<std::ptrdiff_t> mended_by_short_accumulator_ = 0;
  std::optional<std::ptrdiff_t> mended_by_other_overflow_ = 0;
  bool saturates_ = false;
};

}  // namespace halfcheck::verify::formula
