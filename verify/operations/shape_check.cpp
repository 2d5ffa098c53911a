#include "verify/operations/shape_check.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <utility>

#include "verify/operations/shape_cause.hpp"
#include "verify/operations/shape_trials.hpp"
#include "verify/report/hash.hpp"
#include "verify/system/wording.hpp"
#include "verify/tensor/launch.hpp"
#include "verify/tensor/suite.hpp"

namespace halfcheck::verify {
namespace {

class ShapeRun {
 public:
  ShapeRun(const ShapeSubject& subject, const Shapes& given, const RunContext& context, Result& result)
      : subject_(&subject),
        operation_(subject.operation),
        context_(&context),
        result_(&result),
        is_given_(!given.empty()),
        trials_(trials_of(subject, given, result.level)),
        tallies_(trials_.size()),
        depths_(trials_.size()) {}

  void run() {
    const std::string which(is_given_ ? "given" : name_of(result_->level));
    run_suite({.domain = {.name = "shapes, " + which, .seed = context_->options.seed},
               .coverage = Coverage::sampled,
               .size = trials_.size(),
               .make = [&](std::size_t number) { return make(number); },
               .concurrency = is_given_ ? 1 : 8,
               .runs_alone = [&](std::size_t number) { return runs_alone(trials_[number]); },
               .observe = [&](std::size_t number, const CaseTally& tally) { tallies_[number] = tally; }},
              subject_->target, *context_, *result_);
    state_coverage(*result_->shapes);
    if (result_->status != Status::fail || context_->is_interrupted()) return;
    const auto first = std::ranges::find_if(tallies_, &CaseTally::failed);
    Trial failing = trials_[first - tallies_.begin()];
    std::vector<std::string> parts{failing.form == Form::plain ? shrink(failing) : "", form_cause(), result_->diagnosis,
                                   advice()};
    std::erase(parts, "");
    result_->diagnosis = fmt::format("{}", fmt::join(parts, "; "));
    if (!context_->options.compares_kernels) keep_plainest(failing);
  }

 private:
  /// A large case needs all threads. A misaligned access ends the use of CUDA, so no other case may be blamed for it.
  bool runs_alone(const Trial& trial) const {
    return largest_tensor(*operation_, trial.shape) > 1 << 23 ||
           (subject_->target == Target::cuda && start_of(trial.form, F16::type) != 0);
  }

  TensorCase make(std::size_t number) {
    TensorCase made = case_of(*subject_, trials_[number], context_->options);
    made.review = [this, number, admitting = made.admitting_depth](const Outputs& outputs, const Marks& marks) {
      if (admitting && std::ranges::count(marks.elements, Mark::wrong) != 0)
        depths_[number] = admitting(outputs, marks);
    };
    return made;
  }

  CaseTally try_alone(const Trial& trial) const try {
    if (context_->is_interrupted()) return {};
    TensorCase made = case_of(*subject_, trial, context_->options);
    made.resampled = 0;  // it gives no verdict
    return run_case(std::move(made), subject_->target, *context_);
  } catch (const Refusal& refusal) {
    return {.refusal = refusal.what()};
  }

  void state_coverage(ShapeCoverage& coverage) const {
    std::set<Extents> shapes;
    std::set<Form> forms;
    for (std::size_t i = 0; i < trials_.size(); ++i) {
      const Trial& trial = trials_[i];
      if (!tallies_[i].refusal.empty() && (trial.hard == 0 || shapes.contains(trial.shape)))
        coverage.refused.push_back(trial.text() + ": " + tallies_[i].refusal);
      if (!tallies_[i].is_judged()) continue;
      shapes.insert(trial.shape);
      if (trial.form != Form::plain) forms.insert(trial.form);
    }
    if (shapes.empty()) return;
    std::vector<std::string> ranges;
    for (std::size_t k = 0; k < operation_->axes.size(); ++k) {
      const auto [least, most] = std::ranges::minmax_element(shapes, {}, [&](const Extents& each) { return each[k]; });
      ranges.push_back(fmt::format("{} {}{}", operation_->axes[k].name, grouped(least->at(k)),
                                   least->at(k) == most->at(k) ? "" : " to " + grouped(most->at(k))));
    }
    coverage.judged = shapes.size();
    coverage.ranges = fmt::format("{}", fmt::join(ranges, ", "));
    for (const Form form : forms) coverage.forms.append(coverage.forms.empty() ? "" : ", ").append(row_of(form).name);
    const auto has_form = [&](Form form) { return std::ranges::count(trials_, form, &Trial::form) != 0; };
    std::vector<std::string_view> left_out{has_form(Form::stepped) ? "" : "views",
                                           has_form(Form::misaligned) ? "" : "misaligned starts",
                                           forms.contains(Form::large) ? "" : "tensors past 2^31 elements"};
    std::erase(left_out, "");
    coverage.not_tried = fmt::format("{}", fmt::join(left_out, ", "));
  }

  /// Makes the shape of `failing` the smallest that fails, and says what matters.
  std::string shrink(Trial& failing) const {
    if (is_given_) return "";
    Failures seen;
    for (std::size_t i = 0; i < trials_.size(); ++i) {
      if (trials_[i].hard == failing.hard && trials_[i].form == Form::plain && tallies_[i].is_judged())
        seen[trials_[i].shape] = tallies_[i].failed();
    }
    const ShapeCause cause = find_cause(*operation_, seen, [&](const Extents& shape) {
      const CaseTally tally = try_alone({shape, failing.hard});
      return tally.is_judged() ? std::optional(tally.failed()) : std::nullopt;
    });
    failing.shape = cause.smallest;
    result_->notes.push_back(fmt::format("the smallest failing shape found has {}; {} repeats it",
                                         named_extents(*operation_, cause.smallest), as_option(cause.smallest)));
    const char* fails = failing.hard != 0 ? "fails on hard values" : "fails";
    // Small tensors have no room for every hard value, so a limit on their size says nothing of the kernel.
    if (!cause.condition.empty() && (failing.hard == 0 || cause.is_of_alignment))
      return fmt::format("{} when {}, and at no other of {} shapes tried", fails, cause.condition, seen.size());
    if (failing.hard != 0) return fails;
    const auto failed = std::ranges::count(seen, true, &Failures::value_type::second);
    if (std::cmp_equal(failed, seen.size())) return "fails at every shape tried";
    return fmt::format("fails at {} of {} shapes tried, and no condition on the shape fits", failed, seen.size());
  }

  /// That of the first form which fails where the same values pass without it.
  std::string form_cause() const {
    for (std::size_t i = 0; i < trials_.size(); ++i) {
      const auto is_twin = [&](const Trial& other) {
        return other.shape == trials_[i].shape && other.hard == trials_[i].hard;
      };
      const bool twin_fails = tallies_[std::ranges::find_if(trials_, is_twin) - trials_.begin()].failed();
      if (trials_[i].form != Form::plain && tallies_[i].failed() && !twin_fails) return form_cause(trials_[i]);
    }
    return "";
  }

  /// A broadcast view has values of its own, so they are tried without the view.
  std::string form_cause(const Trial& failing) const {
    Trial plain{failing.shape, failing.hard};
    if (failing.form == Form::broadcast) plain.edits = {{failing.formed, repeat_first_slice}};
    if (try_alone(plain).failed()) return "";
    if (is_of_whole_call(failing.form)) return "fails when " + failing.form_text();
    result_->notes.push_back(fmt::format("{} repeats it; {} says that the kernel requires contiguous, aligned arrays",
                                         as_option(failing.shape), spell(context_->options.syntax, "views", "false")));
    return "fails when " + failing.form_text();
  }

  std::string as_option(const Extents& shape) const {
    if (operation_->is_given_by_argument) {
      std::string text;
      for (const TensorRole& role : operation_->arguments)
        text += shape_text(extents_of(*operation_, role.axes, shape)) + ", ";
      return fmt::format("shapes=[({})]", text.substr(0, text.size() - (operation_->arguments.size() == 1 ? 1 : 2)));
    }
    return context_->options.syntax == Syntax::flags ? fmt::format("--shape {}", fmt::join(shape, ","))
                                                     : "shapes=[" + shape_text(shape) + "]";
  }

  std::string advice() const {
    for (std::size_t i = 0; i < trials_.size(); ++i) {
      const CaseTally& tally = tallies_[i];
      if (tally.failed() && (!depths_[i] || tally.unwritten != 0 || !tally.out_of_bounds.empty())) return "";
    }
    return depth_advice(context_->options.syntax, *std::ranges::max(depths_));
  }

  void keep_plainest(const Trial& failing) const {
    if (largest_tensor(*operation_, failing.shape) > FailingCase::most_bytes) return;
    const auto fails = [&](const Trial& trial) {
      CaseTally tally = try_alone(trial);
      if (tally.counts.failing_case) result_->failing_case = std::move(tally.counts.failing_case);
      return tally.counts.mismatches != 0;
    };
    if (fails(failing)) with_plainest_values(*subject_, failing, fails);
  }

  const ShapeSubject* subject_;
  const TensorOperation* operation_;
  const RunContext* context_;
  Result* result_;
  bool is_given_;
  std::vector<Trial> trials_;
  std::vector<CaseTally> tallies_;
  std::vector<std::optional<std::uint64_t>> depths_;
};

}  // namespace

Check shape_check(const ShapeSubject& subject, const Shapes& given) {
  const std::string name =
      fmt::format("{}{}{}shapes", subject.name, subject.name.find('/') == std::string::npos ? '/' : '-',
                  given.empty() ? "" : "given-");
  Check check = subject.operation->blank_check(subject.target, name, subject.contract);
  if (!given.empty()) check.inputs = hash_text(hashed(0, fmt::format("{}", given)));
  check.describe = [describe = check.describe](Result& result) {
    describe(result);
    result.shapes.emplace();
  };
  check.run = [subject, given](RunContext& context, Result& result) {
    ShapeRun(subject, given, context, result).run();
  };
  check.cost = [](const RunOptions& options) { return 0.1 + 0.8 / options.threads; };
  return check;
}

}  // namespace halfcheck::verify
