#include "verify/tensor/formula/diagnosis.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

#include "verify/numbers/text.hpp"
#include "verify/system/errors.hpp"
#include "verify/system/wording.hpp"
#include "verify/tensor/formula/rearrange.hpp"

namespace halfcheck::verify::formula {
namespace {

constexpr std::size_t most_suspects = 64;
constexpr std::size_t most_named = 2;

/// By their labels. Those of nodes that no result depends on are left out.
std::map<std::string, std::vector<const Fault*>> faults_of(const Formula& formula) {
  std::map<std::string, std::vector<const Fault*>> faults;
  for (const Fault& fault : formula.faults) {
    const auto needs_it = [&](std::size_t result) {
      return fault.node <= result && needed_for(formula, result)[fault.node];
    };
    if (std::ranges::any_of(formula.results, needs_it)) faults[fault.label].push_back(&fault);
  }
  return faults;
}

/// Nothing if that needs much more memory than the formula itself.
std::optional<Formula> with_form(const Formula& formula, const Fault& fault, std::size_t form, Type narrow) try {
  Formula changed = with_replaced(formula, fault.node, [&](Term right) { return fault.forms[form](right, narrow); });
  if (largest_node(changed) > std::max<std::size_t>(1 << 24, 2 * largest_node(formula))) return std::nullopt;
  return changed;
} catch (const UsageError&) {
  return std::nullopt;
}

}  // namespace

std::size_t largest_node(const Formula& formula) { return std::ranges::max(formula.nodes, {}, &Node::size).size(); }

void Diagnosis::consider(const Judge& judge, const Outputs& outputs) {
  consider(judge.problem(), judge.precision(), judge.marks(outputs).elements,
           [&](const Problem& problem, const Precision& precision) {
             return Judge({std::shared_ptr<void>(), &problem}, precision, judge.threads()).marks(outputs).elements;
           });
}

void Diagnosis::consider(const Problem& problem, const Precision& stated, const std::vector<Mark>& own,
                         const MarksUnder& marks_under) {
  std::map<std::string, std::vector<std::size_t>> steps;
  for (std::size_t id = 0; id < problem.formula.nodes.size(); ++id) {
    const Node& node = problem.formula.nodes[id];
    if (!is_arithmetic(node.step) || node.is_whole || node.label.empty()) continue;
    std::vector<std::size_t>& ids = steps[node.label];
    if (is_first_ && suspects_.size() < most_suspects) suspects_.push_back({node.label, ids.size()});
    ids.push_back(id);
  }
  narrow_ = problem.narrowest_type();

  const auto failures = std::ranges::count(own, Mark::wrong);
  const MendedBy mended_by = [&](const Problem& changed, const Precision& precision) -> std::optional<std::ptrdiff_t> {
    const std::vector<Mark> marks = marks_under(changed, precision);
    std::ptrdiff_t mended = 0;
    for (std::size_t i = 0; i < marks.size(); ++i) mended += own[i] == Mark::wrong && marks[i] == Mark::right ? 1 : 0;
    return std::ranges::count(marks, Mark::wrong) == 0 ? std::optional(mended) : std::nullopt;
  };
  std::erase_if(suspects_, [&](const Suspect& suspect) {
    const std::vector<std::size_t>& ids = steps[suspect.label];
    if (narrow_.bits != 16 || suspect.occurrence >= ids.size()) return true;
    // A few may be left unjudged, as at the edge of an overflow.
    Precision rounding = stated;
    rounding.rounded = {ids[suspect.occurrence], narrow_};
    return 2 * mended_by(problem, rounding).value_or(-1) < failures;
  });
  if (failures != 0) consider_faults(problem, stated, failures, mended_by);
  is_first_ = false;
  if (failures == 0) return;
  failures_ += failures;
  ++failing_cases_;
  consider_contracts(problem, stated, mended_by);
}

void Diagnosis::consider_contracts(const Problem& problem, const Precision& stated, const MendedBy& mended_by) {
  const auto add = [&](std::optional<std::ptrdiff_t>& total, bool is_looser, const Precision& precision) {
    const std::optional<std::ptrdiff_t> mended = total && is_looser ? mended_by(problem, precision) : std::nullopt;
    total = mended ? std::optional(*total + *mended) : std::nullopt;
  };
  add(mended_by_stepwise_, !stated.stepwise && !stated.has_short_accumulator, {narrow_, stated.depth});
  add(mended_by_any_order_, stated.depth != any_order, {stated.stepwise, any_order, {}, stated.has_short_accumulator});
  const bool has_fp8 = std::ranges::any_of(problem.formula.nodes, &Type::is_small_float, &Node::type);
  add(mended_by_short_accumulator_, has_fp8 && problem.formula.has_contraction && !stated.has_short_accumulator,
      {.depth = stated.depth, .has_short_accumulator = true});
  if (has_fp8 && mended_by_other_overflow_) {
    Problem other = problem;
    for (Node& node : other.formula.nodes) node.saturates = !node.saturates;
    saturates_ = problem.formula.nodes.back().saturates;
    const std::optional<std::ptrdiff_t> mended = mended_by(other, stated);
    mended_by_other_overflow_ = mended ? std::optional(*mended_by_other_overflow_ + *mended) : std::nullopt;
  }
}

void Diagnosis::consider_faults(const Problem& problem, const Precision& stated, std::ptrdiff_t failures,
                                const MendedBy& mended_by) {
  std::map<std::string, std::vector<const Fault*>> known = faults_of(problem.formula);
  for (const auto& [label, faults] : known) {
    for (std::size_t k = 0; is_first_ && k < faults.size(); ++k)
      faults_.push_back({{label, k}, faults[k]->is_of_a_type});
  }
  // A library changes its blocks with the shape, so each case may fit another form.
  const auto fits = [&](SuspectedFault& suspect) {
    const std::vector<const Fault*>& faults = known[suspect.label];
    if (suspect.occurrence >= faults.size() || (suspect.is_of_a_type && narrow_.bits != 16)) return false;
    const Fault& fault = *faults[suspect.occurrence];
    for (std::size_t tried = 0; tried < fault.forms.size(); ++tried) {
      const std::size_t form = (suspect.form + tried) % fault.forms.size();
      std::optional<Formula> changed = with_form(problem.formula, fault, form, narrow_);
      const std::optional<std::ptrdiff_t> mended =
          changed ? mended_by({std::move(*changed), problem.arguments, problem.result_types}, stated) : std::nullopt;
      if (!mended) continue;
      suspect.form = form;
      suspect.fitted += 2 * *mended >= failures ? 1 : 0;
      return true;
    }
    return false;
  };
  for (SuspectedFault& suspect : faults_) suspect.missed += fits(suspect) ? 0 : 1;
  std::erase_if(faults_, [](const SuspectedFault& suspect) { return suspect.missed > suspect.fitted + 2; });
}

void Diagnosis::add_advice(Syntax syntax, bool names_a_rounding, std::vector<std::string>& parts) const {
  const auto advise = [&](const std::string& option, std::ptrdiff_t mended) {
    const bool hides_some = mended < failures_ && !names_a_rounding;
    if (mended == 0 || (hides_some && 100 * mended < failures_)) return;  // it would do little but hide them
    parts.push_back(option + " would admit it" +
                    (hides_some ? fmt::format(", but leaves {} of these unjudged", grouped(failures_ - mended)) : ""));
  };
  advise(spell(syntax, "accuracy", "stepwise"), mended_by_stepwise_.value_or(0));
  if (names_a_rounding) return;
  advise(spell(syntax, "accuracy", "hopper-fp8"), mended_by_short_accumulator_.value_or(0));
  advise(spell(syntax, "sum_depth", "any"), mended_by_any_order_.value_or(0));
}

std::string Diagnosis::text(Syntax syntax) const {
  if (is_first_) return "";
  std::vector<std::string> labels;
  for (const Suspect& suspect : suspects_) {
    if (labels.size() < most_named && std::ranges::count(labels, suspect.label) == 0) labels.push_back(suspect.label);
  }
  if (mended_by_other_overflow_ > 0)
    return fmt::format("its casts {}; {} admits it", saturates_ ? "do not saturate" : "saturate",
                       spell(syntax, "overflow", saturates_ ? "format" : "saturate"));
  std::vector<std::string> parts;
  if (!labels.empty())
    parts.push_back(fmt::format("matches rounding {} to {}", fmt::join(labels, ", or "), numpy_name(narrow_)));
  // One rounding is the simpler explanation.
  const auto fault = std::ranges::max_element(faults_, {}, &SuspectedFault::fitted);
  if (labels.empty() && fault != faults_.end() && 2 * fault->fitted > failing_cases_) {
    return fmt::format(
        "matches {}{}{}", fault->label, fault->is_of_a_type ? fmt::format(" {}", numpy_name(narrow_)) : "",
        fault->missed == 0 ? "" : fmt::format(", in {} of {} failing cases", fault->fitted, failing_cases_));
  }
  add_advice(syntax, !labels.empty(), parts);
  return fmt::format("{}", fmt::join(parts, "; "));
}

}  // namespace halfcheck::verify::formula
