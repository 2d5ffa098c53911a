#include "verify/report/gates/gate.hpp"

#include <algorithm>

#include "verify/report/json/json.hpp"
#include "verify/system/names.hpp"

namespace halfcheck::verify {

Gate::Gate(const GateRequest& request) {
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
  return baseline_ ? std::optional(diff(*baseline_, report)) : std::nullopt;
}

}  // namespace halfcheck::verify
