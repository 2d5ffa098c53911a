#include "verify/tensor/formula/diagnosis.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

#include "verify/numbers/text.hpp"

namespace halfcheck::verify::formula {
namespace {

constexpr std::size_t most_suspects = 64;
constexpr std::size_t most_named = 2;

}  // namespace

void Diagnosis::consider(const Judge& judge, const Outputs& outputs) {
  consider(judge.problem(), judge.precision(), judge.marks(outputs).elements,
           [&](const Precision& precision) { return judge.under(precision).marks(outputs).elements; });
}

void Diagnosis::consider(const Problem& problem, const Precision& stated, const std::vector<Mark>& own,
                         const std::function<std::vector<Mark>(const Precision&)>& marks_under) {
  std::map<std::string, std::vector<std::size_t>> steps;
  for (std::size_t id = 0; id < problem.formula.nodes.size(); ++id) {
    const Node& node = problem.formula.nodes[id];
    if (!is_arithmetic(node.step) || node.is_whole || node.label.empty()) continue;
    std::vector<std::size_t>& ids = steps[node.label];
    if (is_first_ && suspects_.size() < most_suspects) suspects_.push_back({node.label, ids.size()});
    ids.push_back(id);
  }
  is_first_ = false;
  narrow_ = problem.narrowest_type();

  const auto failures = std::ranges::count(own, Mark::wrong);
  // How many failures become right under another precision, if none stays. The others become unjudged.
  const auto mended_by = [&](const Precision& precision) -> std::optional<std::ptrdiff_t> {
    const std::vector<Mark> marks = marks_under(precision);
    std::ptrdiff_t mended = 0;
    for (std::size_t i = 0; i < marks.size(); ++i) mended += own[i] == Mark::wrong && marks[i] == Mark::right ? 1 : 0;
    return std::ranges::count(marks, Mark::wrong) == 0 ? std::optional(mended) : std::nullopt;
  };
  std::erase_if(suspects_, [&](const Suspect& suspect) {
    const std::vector<std::size_t>& ids = steps[suspect.label];
    if (narrow_.bits != 16 || suspect.occurrence >= ids.size()) return true;
    // A few may be left unjudged, as at the edge of an overflow.
    return 2 * mended_by({stated.stepwise, stated.depth, std::pair{ids[suspect.occurrence], narrow_}}).value_or(-1) <
           failures;
  });
  if (failures == 0) return;
  const auto add = [&](std::optional<std::ptrdiff_t>& total, bool is_looser, const Precision& precision) {
    const std::optional<std::ptrdiff_t> mended = total && is_looser ? mended_by(precision) : std::nullopt;
    total = mended ? std::optional(*total + *mended) : std::nullopt;
  };
  add(mended_by_stepwise_, !stated.stepwise, {narrow_, stated.depth});
  add(mended_by_any_order_, stated.depth != any_order, {stated.stepwise});
}

std::string Diagnosis::text(Syntax syntax) const {
  if (is_first_) return "";
  std::vector<std::string> labels;
  for (const Suspect& suspect : suspects_) {
    if (labels.size() < most_named && std::ranges::count(labels, suspect.label) == 0) labels.push_back(suspect.label);
  }
  std::vector<std::string> parts;
  if (!labels.empty())
    parts.push_back(fmt::format("matches rounding {} to {}", fmt::join(labels, ", or "), numpy_name(narrow_)));
  if (mended_by_stepwise_ > 0) parts.push_back(spell(syntax, "accuracy", "stepwise") + " would admit it");
  if (mended_by_any_order_ > 0 && labels.empty())
    parts.push_back(spell(syntax, "sum_depth", "any") + " would admit it");
  return fmt::format("{}", fmt::join(parts, "; "));
}

}  // namespace halfcheck::verify::formula
