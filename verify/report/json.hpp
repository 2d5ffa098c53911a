#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

#include "verify/report/report.hpp"

namespace halfcheck::verify {

inline constexpr int report_schema = 1;

/// The report in the format of docs/reports.md.
std::string to_json(const Report& report);

/// Text that is no report, or reports that do not go together.
struct ReportError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Throws ReportError, with the place of what is wrong.
Report from_json(std::string_view text);

}  // namespace halfcheck::verify
