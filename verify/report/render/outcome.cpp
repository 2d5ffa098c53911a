#include "verify/report/render/outcome.hpp"

#include "verify/report/render/summary.hpp"

namespace halfcheck::verify {

Outcome outcome_of(const Report& report, ExitStatus own, const std::optional<Difference>& difference, bool in_colour,
                   const std::string& postscript) {
  const std::string text = summary(report, own, in_colour) + postscript;
  if (!difference) return {own, text, ""};
  const bool is_plain = own == ExitStatus::ok && report.unused_waivers.empty();
  return {std::max(own, difference->status()),
          (is_plain ? verdict_line(report, own, in_colour) : text) + difference->text,
          difference->status() == ExitStatus::failed ? difference->text : ""};
}

}  // namespace halfcheck::verify
