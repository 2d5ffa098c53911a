#include "verify/operations/instance_norm/findings.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "verify/operations/instance_norm/evidence.hpp"
#include "verify/operations/operation.hpp"
#include "verify/system/wording.hpp"

namespace halfcheck::verify::instance_norm {
namespace {

constexpr std::size_t examined_per_case = 8;
constexpr std::size_t most_named = 3;
constexpr std::size_t largest_kept = 1 << 15;

struct FailingPlane {
  std::size_t tensor;
  std::size_t plane;    ///< Or the channel of a weight's gradient.
  std::size_t element;  ///< Its first wrong one.
};

std::vector<FailingPlane> failing_planes(const Judge& judge, const Marks& marks) {
  const Problem& problem = judge.problem();
  std::vector<FailingPlane> failing;
  for (std::size_t k = 0; k < judge.returned().size(); ++k) {
    const Role role = judge.returned()[k].role;
    std::vector<bool> seen(problem.norm.planes());
    for (std::size_t i = 0, count = problem.count(role); i < count; ++i) {
      if (marks.elements[judge.first_of(k) + i] != Mark::wrong) continue;
      const std::size_t plane = is_per_channel(role) ? i : problem.plane_at(i);
      if (!seen[plane]) failing.push_back({k, plane, judge.first_of(k) + i});
      seen[plane] = true;
    }
  }
  return failing;
}

/// "got 0, want 1", with ± where the plane's next element mirrors this one.
std::string failure_text(const Judge& judge, const Outputs& outputs, const FailingPlane& failing) {
  const Problem& problem = judge.problem();
  const Witness witness = judge.describe(outputs, failing.element);
  const bool has_next = failing.tensor == 0 && problem.position_at(failing.element) + 1 < problem.norm.plane_size();
  const Witness next = has_next ? judge.describe(outputs, failing.element + problem.stride()) : witness;
  const auto text = [](const Shown& first, const Shown& second) {
    return first.value != "0" && second.value == "-" + first.value ? "±" + first.value : first.value;
  };
  return fmt::format("got {}, want {}", text(witness.got, next.got), text(witness.want, next.want));
}

bool is_all(Mark mark, const Problem& problem, const Marks& marks, std::size_t plane) {
  for (std::size_t i = 0; i < problem.norm.plane_size(); ++i) {
    if (marks.elements[problem.offset(plane, i)] != mark) return false;
  }
  return true;
}

std::vector<Suspects> alibis_in(const Judge& judge, const Outputs& outputs, const Marks& marks) {
  const Problem& problem = judge.problem();
  std::vector<Suspects> alibis;
  if (judge.returned().front().role != Role::output) return alibis;
  const std::size_t examined = std::min(problem.norm.planes(), examined_per_case);
  for (std::size_t i = 0; i < examined; ++i) {
    const std::size_t plane = i * problem.norm.planes() / examined;
    if (is_all(Mark::right, problem, marks, plane)) alibis.push_back(forward_alibis({judge, outputs, marks, 0, plane}));
  }
  return alibis;
}

/// For each fault, the number of examined planes that it explains. One that would have changed more than an eighth of
/// the right planes has none.
class Votes {
 public:
  explicit Votes(const std::vector<CaseFindings>& cases) {
    for (const CaseFindings& findings : cases) {
      for (const Suspects& suspects : findings.suspects) {
        ++planes_;
        for (std::size_t fault = 0; fault < fault_count; ++fault) votes_.at(fault) += suspects[fault] ? 1 : 0;
      }
      is_bfloat16_ = findings.is_bfloat16;
    }
    std::vector<Suspects> alibis;
    for (const CaseFindings& findings : cases) {
      if (planes_ != 0 && findings.alibis) std::ranges::copy(findings.alibis(), std::back_inserter(alibis));
    }
    for (std::size_t fault = 0; fault < fault_count; ++fault) {
      const auto refuted = std::ranges::count_if(alibis, [&](const Suspects& each) { return each[fault]; });
      if (8 * refuted > std::ssize(alibis)) votes_.at(fault) = 0;
    }
  }

  std::string name(Fault fault) const { return replaced(name_of(fault), "half", is_bfloat16_ ? "bfloat16" : "half"); }

  std::optional<Fault> likeliest(const Suspects& among) const {
    std::optional<std::size_t> best;
    for (std::size_t fault = 0; fault < fault_count; ++fault) {
      if (among[fault] && votes_.at(fault) != 0 && (!best || votes_.at(fault) > votes_.at(*best))) best = fault;
    }
    return best ? std::optional(static_cast<Fault>(*best)) : std::nullopt;
  }

  /// A fault is named only if it explains most of the planes. Its equals are named with it.
  std::string verdict() const {
    const std::size_t votes = std::ranges::max(votes_);
    if (2 * votes <= planes_) return "";
    std::vector<std::string> names;
    for (std::size_t fault = 0; fault < fault_count && names.size() < most_named; ++fault) {
      if (votes_.at(fault) == votes) names.push_back(name(static_cast<Fault>(fault)));
    }
    return fmt::format("consistent with {}{}", fmt::join(names, ", or with "),
                       votes == planes_ ? "" : fmt::format(" on {} of {} failing planes examined", votes, planes_));
  }

 private:
  std::array<std::size_t, fault_count> votes_{};
  std::size_t planes_ = 0;
  bool is_bfloat16_ = false;
};

/// The change of contract that would admit every failure, if there is one. Deeper sums would only hide a known fault.
std::string remedy(const std::vector<CaseFindings>& cases, bool has_fault, Syntax syntax) {
  bool float32_admits = true;
  bool depth_admits = !has_fault;
  std::uint64_t depth = 0;
  for (const CaseFindings& findings : cases) {
    if (!findings.failed) continue;
    float32_admits = float32_admits && findings.float32_admits;
    depth_admits = depth_admits && findings.admitting_depth.has_value();
    depth = std::max(depth, findings.admitting_depth.value_or(0));
  }
  const std::string accuracy = float32_admits ? spell(syntax, "accuracy", "float32") : "";
  if (depth_admits) return accuracy + (float32_admits ? " or " : "") + depth_advice(syntax, depth);
  return float32_admits ? accuracy + " would admit it" : "";
}

void climb(const Rung& rung, const Votes& votes, Ladder& ladder) {
  if (ladder.fails) return;
  if (rung.mark == Mark::wrong) {
    const std::optional<Fault> fault = votes.likeliest(rung.suspects);
    ladder.fails = true;
    ladder.limit = fmt::format("first fails at {}: {}{}", rung.label, rung.failure,
                               fault ? fmt::format("; consistent with {}", votes.name(*fault)) : "");
  } else if (rung.mark == Mark::right) {
    ladder.safe_to = rung.label;
    ladder.limit.clear();
  } else if (ladder.limit.empty()) {
    ladder.limit = "cannot be judged from " + rung.label;
  }
}

}  // namespace

CaseFindings review(const std::shared_ptr<Judge>& shared, const Outputs& outputs, const Marks& marks,
                    const std::string& ladder, const std::vector<std::string>& rungs) {
  const Judge& judge = *shared;
  CaseFindings findings{.failed = std::ranges::find(marks.elements, Mark::wrong) != marks.elements.end(),
                        .is_bfloat16 = half_of(judge.problem()) == BF16::type,
                        .ladder = ladder};
  if (findings.failed) {
    findings.alibis = [found = alibis_in(judge, outputs, marks)] { return found; };
  } else if (marks.elements.size() <= largest_kept) {
    findings.alibis = [shared, outputs, marks] { return alibis_in(*shared, outputs, marks); };
  }
  for (const std::string& label : rungs) findings.rungs.push_back({.label = label, .mark = Mark::unjudged});
  const auto rung_of = [&](std::size_t plane) -> Rung& { return findings.rungs[plane % rungs.size()]; };
  for (std::size_t plane = 0; !rungs.empty() && plane < judge.problem().norm.planes(); ++plane) {
    if (!is_all(Mark::unjudged, judge.problem(), marks, plane)) rung_of(plane).mark = Mark::right;
  }
  if (!findings.failed) return findings;

  const std::vector<FailingPlane> failing = failing_planes(judge, marks);
  const auto suspects = [&](const FailingPlane& one) {
    return suspects_of(judge, outputs, marks, one.tensor, one.plane);
  };
  const std::size_t examined = std::min(failing.size(), examined_per_case);
  for (std::size_t i = 0; i < examined; ++i)
    findings.suspects.push_back(suspects(failing[i * failing.size() / examined]));
  for (const FailingPlane& one : failing) {
    if (rungs.empty() || rung_of(one.plane).mark == Mark::wrong) continue;
    Rung& rung = rung_of(one.plane);
    rung.mark = Mark::wrong;
    rung.failure = failure_text(judge, outputs, one);
    rung.suspects = suspects(one);
  }

  const InstanceNormContract& contract = judge.reference().contract();
  findings.admitting_depth = judge.admitting_depth(outputs, marks);
  findings.float32_admits =
      contract.accuracy == Accuracy::tight && judge.admits_all(outputs, marks, {Accuracy::float32, contract.sum_depth});
  return findings;
}

std::optional<std::uint64_t> depth_to_advise(const std::shared_ptr<Judge>& judge, const Outputs& outputs,
                                             const Marks& marks) {
  if (!judge->admitting_depth(outputs, marks)) return std::nullopt;
  const CaseFindings findings = review(judge, outputs, marks, "", {});
  // Among hundreds of cases, a fault that moves a plane as little as a long sum does will fit one by chance.
  const auto is_in_half = [](const Suspects& suspects) {
    return std::ranges::any_of(
        std::array{Fault::variance_in_half, Fault::sum_in_half, Fault::mean_in_half, Fault::half_arithmetic},
        [&](Fault fault) { return suspects[static_cast<std::size_t>(fault)]; });
  };
  const bool is_explained =
      findings.suspects.size() == examined_per_case && std::ranges::all_of(findings.suspects, is_in_half);
  return is_explained ? std::nullopt : findings.admitting_depth;
}

std::vector<std::string> caveats(const Judge& judge, const Outputs& outputs, const Marks& marks, Syntax syntax) {
  std::vector<std::string> notes;
  const auto unjudged = std::ranges::find(marks.elements, Mark::unjudged);
  if (unjudged != marks.elements.end()) {
    notes.push_back(
        fmt::format("the first unjudged element is {}; there the result is undefined, or the bound would "
                    "pass a kernel that ignored its input",
                    judge.describe(outputs, unjudged - marks.elements.begin()).place));
  }
  const Reference& reference = judge.reference();
  const std::size_t planes = judge.problem().norm.planes();
  constexpr double wide = 1.0 / 16;
  std::size_t count = 0;
  double widest = 0;
  for (std::size_t plane = 0; plane < planes && reference.contract().accuracy != Accuracy::tight; ++plane) {
    const double error = reference.forward(plane, reference.allowance(Role::output)).standardiser().error(1);
    if (!std::isfinite(error) || error < wide) continue;
    ++count;
    widest = std::max(widest, error);
  }
  if (count != 0) {
    notes.push_back(
        fmt::format("on {} of {} planes the mean is so large beside the spread that the float32 bound "
                    "admits errors of up to {:.2g} times the scale; {} does not",
                    count, planes, widest, spell(syntax, "accuracy", "tight")));
  }
  return notes;
}

void conclude(const std::vector<CaseFindings>& cases, Syntax syntax, Result& result) {
  const Votes votes(cases);
  for (const CaseFindings& findings : cases) {
    if (findings.rungs.empty()) continue;
    if (result.envelope.empty() || result.envelope.back().name != findings.ladder) {
      result.envelope.push_back({.name = findings.ladder});
    }
    for (const Rung& rung : findings.rungs) climb(rung, votes, result.envelope.back());
  }
  if (!result.diagnosis.empty() || std::ranges::none_of(cases, &CaseFindings::failed)) return;
  std::vector<std::string> parts{votes.verdict(), remedy(cases, !votes.verdict().empty(), syntax)};
  std::erase(parts, "");
  result.diagnosis = fmt::format("{}", fmt::join(parts, "; "));
}

}  // namespace halfcheck::verify::instance_norm
