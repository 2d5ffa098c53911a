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

inline constexpr std::size_t most_report_bytes = std::size_t{64} << 20;
inline constexpr int most_report_depth = 32;
inline constexpr std::size_t most_values_in_a_result = std::size_t{1} << 21;

/// Throws ReportError, with the place of what is wrong.
Report from_json(std::string_view text);

/// From a file. It also refuses one whose counts deny its verdicts. Throws UsageError.
Report read_report(const std::string& path);

/// With U+FFFD for each byte that is not UTF-8.
std::string as_utf8(const std::string& text);

}  // namespace halfcheck::verify
