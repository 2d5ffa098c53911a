#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "verify/report/report.hpp"
#include "verify/tensor/driver.hpp"
#include "verify/tensor/memory_form.hpp"
#include "verify/tensor/repeats.hpp"

namespace halfcheck::verify {

enum class Mark : std::uint8_t { right, wrong, unjudged };

/// A judge's word on every element of one case.
struct Marks {
  std::vector<Mark> elements{};
  std::optional<double> max_ulp{};
  std::optional<double> max_bound_used{};
  std::optional<double> max_error{};
  std::optional<Misrounded> misrounded{};
  std::uint64_t not_finite = 0;
  std::optional<std::uint64_t> pinned{};
  std::vector<std::uint8_t> shares{};  ///< Where there is a bound: how much of it each element uses, by share_code().
};

/// Keeps the greater errors, and takes the histogram of these marks.
inline void add_accuracy(const Marks& marks, Result& counts) {
  counts.max_ulp = std::max(counts.max_ulp, marks.max_ulp);
  counts.max_bound_used = std::max(counts.max_bound_used, marks.max_bound_used);
  counts.max_error = std::max(counts.max_error, marks.max_error);
  counts.not_finite = std::max(counts.not_finite, marks.not_finite);
  counts.misrounded = marks.misrounded;
  counts.pinned = marks.pinned;
}

struct OutputSpec {
  TensorSpec spec;
  /// The output belongs to the elements of the one before it, as an argmax does to its value. The elements of a case
  /// are those of its other outputs, end to end.
  bool companion = false;
};

using Outputs = std::vector<Tensor>;

/// One launch of a kernel, with the means to judge it. The driver may call `judge` several times, so the reference
/// should be computed once, when the case is made.
struct TensorCase {
  std::string name{};
  bool is_backward = false;
  std::vector<Tensor> inputs{};
  std::vector<Parameter> parameters{};
  std::vector<OutputSpec> outputs{};

  /// What `judge` calls the inputs and then the outputs, and its options. Empty if it could not be given this case.
  std::vector<std::string> names{};
  std::map<std::string, std::string> options{};
  /// That of the input named `formed`. Without a name, that of every input and output.
  Form form = Form::plain;
  std::string formed{};
  Repeats repeats{};  ///< For Form::large.

  TensorKernel launch{};
  bool may_refuse = false;
  /// A launch takes so long that there is a second, with the other fill, only if an output still holds the first.
  bool is_slow = false;
  /// In place of `inputs` and `launch`: outputs made elsewhere, such as a user's dumps. They are never copied.
  std::shared_ptr<Outputs> given{};
  std::function<Marks(const Outputs&)> judge{};
  /// For the canary: the same loop's word on one element of the first output, where all of them take long.
  std::function<Mark(const Outputs&, std::size_t element)> judge_one{};
  /// The oracle's word on one element. Needed where `judge` rests on a fast reference.
  std::function<Mark(const Outputs&, std::size_t element)> oracle{};
  std::size_t resampled = 16;  ///< How many elements it is asked about, beside the witnesses.
  /// The canary for an element of the first output. Without this it is a NaN, which says nothing of a bound.
  std::function<std::uint64_t(std::size_t element)> just_outside{};
  /// The inputs, got, want and place of one element. The driver adds the index and the case's name.
  std::function<Witness(const Outputs&, std::size_t element)> describe{};
  /// Names the fault behind outputs that hold a mismatch, or gives "". The first failing case speaks for its suite.
  std::function<std::string(const Outputs&)> diagnose{};
  /// The least depth of sums that admits every element marked wrong, if any does.
  std::function<std::optional<std::uint64_t>(const Outputs&, const Marks&)> admitting_depth{};
  /// Shown the marks once, for what only the whole suite can tell. Of two runs that differ, it sees one that failed.
  std::function<void(const Outputs&, const Marks&)> review{};

  std::string output_name(std::size_t k) const {
    if (names.size() == inputs.size() + outputs.size()) return names[inputs.size() + k];
    return outputs.size() == 1 ? "the result" : "result " + std::to_string(k);
  }
};

/// A case that has only its means to judge. They are the members of `judge`, which it keeps alive.
template <class Judge>
TensorCase judged_by(const std::shared_ptr<Judge>& judge) {
  TensorCase made{.judge = std::bind_front(&Judge::marks, judge),
                  .oracle = std::bind_front(&Judge::oracle_mark, judge),
                  .describe = std::bind_front(&Judge::describe, judge)};
  if constexpr (requires { &Judge::diagnose; }) made.diagnose = std::bind_front(&Judge::diagnose, judge);
  return made;
}

/// A domain of tensor cases. They are made one at a time, so memory is that of the largest.
struct TensorSuite {
  DomainId domain{};
  Coverage coverage = Coverage::boundary;
  std::size_t size = 0;
  std::function<TensorCase(std::size_t)> make{};
  /// Small cases may be made, launched and judged on this many threads at once, and take that much more memory.
  int concurrency = 1;
  std::function<bool(std::size_t)> runs_alone = [](std::size_t) { return false; };  ///< As in CaseSource.
  /// Told of each case, on the thread that ran it.
  std::function<void(std::size_t number, const CaseTally&)> observe{};
};

}  // namespace halfcheck::verify
