#include "verify/report/gates/waivers.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>

namespace halfcheck::verify {
namespace {

/// Empty if it speaks of this failure, or of a part of it.
std::string why_unfit(const Waiver& waiver, const Result& result) {
  if (result.status != Status::fail && result.status != Status::waived)
    return fmt::format("the check's status is {}", name_of(result.status));
  if (result.coverage == Coverage::partial) return "only part of the check ran";
  if (!waiver.inputs.empty() && waiver.inputs != result.inputs)
    return result.inputs.empty() ? "the result has no hash of its inputs"
                                 : "the inputs have changed, to " + result.inputs;
  if (result.mismatches != waiver.count.value_or(result.mismatches) ||
      result.digest != waiver.digest.value_or(result.digest)) {
    return fmt::format("the deviation has changed, to count {} and digest {:#018x}", result.mismatches, result.digest);
  }
  if (result.out_of_bounds) return "the subject also " + result.diagnosis;
  if (!waiver.where) return "";
  if (result.failing_inputs.empty()) return "the failure is not tied to scalar inputs, so give its count and digest";
  return std::ranges::any_of(result.failing_inputs, std::bind_front(&Condition::covers, &*waiver.where))
             ? ""
             : "the mismatches reach to where " + describe(result.failing_inputs.front());
}

/// Those that name inputs apply only together, when they leave no mismatch out.
std::string why_short(const std::vector<const Waiver*>& fitting, const Result& result) {
  for (const InputBox& box : result.failing_inputs) {
    if (std::ranges::none_of(fitting, [&](const Waiver* each) { return !each->where || each->where->covers(box); }))
      return "other mismatches lie where " + describe(box);
  }
  return "";
}

void waive(const std::vector<const Waiver*>& fitting, Result& result) {
  result.status = Status::waived;
  result.reason.clear();
  for (const Waiver* waiver : fitting) {
    if (result.reason.find(waiver->reason) == std::string::npos)
      result.reason += (result.reason.empty() ? "" : "; ") + waiver->reason;
    if (waiver->where || waiver->inputs == result.inputs) continue;
    const std::string note =
        fmt::format(R"(its waiver would apply to other input files too; add inputs = "{}" to it)", result.inputs);
    if (std::ranges::count(result.notes, note) == 0) result.notes.push_back(note);
  }
}

}  // namespace

void apply_waivers(const std::vector<Waiver>& waivers, Report& report) {
  std::multimap<std::string_view, const Waiver*> by_check;
  for (const Waiver& waiver : waivers) by_check.emplace(without_test(waiver.id), &waiver);
  std::map<const Waiver*, std::string> why_unused;  // empty once it has applied
  for (Result& result : report.results) {
    const std::string_view check = without_test(result.id);
    std::vector<const Waiver*> fitting;
    for (auto [it, end] = by_check.equal_range(check); it != end; ++it) {
      const Waiver* const waiver = it->second;
      if (waiver->id != check && waiver->id != result.id) continue;
      const std::string why = why_unfit(*waiver, result);
      if (why.empty()) {
        fitting.push_back(waiver);
      } else {
        why_unused.emplace(waiver, why);
      }
    }
    const std::string why = why_short(fitting, result);
    if (why.empty() && !fitting.empty()) waive(fitting, result);
    for (const Waiver* waiver : fitting) {
      if (why.empty() || !why_unused.contains(waiver)) why_unused[waiver] = why;
    }
  }
  report.unused_waivers.clear();
  for (const Waiver& waiver : waivers) {
    const std::string& why = why_unused.emplace(&waiver, "the run has no such check").first->second;
    if (!why.empty()) report.unused_waivers.push_back(waiver.id + ": " + why);
  }
}

}  // namespace halfcheck::verify
