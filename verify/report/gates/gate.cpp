#include "verify/report/gates/gate.hpp"

#include <algorithm>
#include <set>

#include <boost/algorithm/string.hpp>

#include "verify/report/json/json.hpp"
#include "verify/system/names.hpp"

namespace halfcheck::verify {
namespace {

/// The first and the third part of its id. An equivalence is a subject of its own.
std::pair<std::string, std::string> subject_of(const Result& result) {
  std::vector<std::string> parts;
  boost::split(parts, without_test(result.id), boost::is_any_of("/"));
  parts.resize(4);
  return {parts[0], parts[2] + (parts[3] == "equiv" ? "/equiv" : "")};
}

}  // namespace

Report part_for(const Report& report, Report baseline) {
  std::set<std::pair<std::string, std::string>> subjects;
  for (const Result& result : report.results) subjects.insert(subject_of(result));
  const auto is_of_another = [&](const Result& result) { return !subjects.contains(subject_of(result)); };
  if (!std::ranges::all_of(baseline.results, is_of_another)) std::erase_if(baseline.results, is_of_another);
  return baseline;
}

Gate::Gate(const GateRequest& request) : is_of_one_subject_(request.is_of_one_subject) {
  if (request.waivers) waivers_ = read_waivers(*request.waivers);
  if (!request.baseline) return;
  baseline_ = read_report(*request.baseline);
  if (request.filters.empty()) return;
  std::erase_if(baseline_->results, [&](const Result& result) {
    return std::ranges::none_of(request.filters, [&](const std::string& glob) { return matches(glob, result.id); });
  });
}

std::optional<Difference> Gate::apply(Report& report) const {
  if (waivers_) apply_waivers(*waivers_, report);
  if (!baseline_) return std::nullopt;
  return is_of_one_subject_ ? diff(part_for(report, *baseline_), report) : diff(*baseline_, report);
}

}  // namespace halfcheck::verify
