#pragma once

#include <string>

#include "verify/report/report.hpp"

namespace halfcheck::verify {

inline constexpr int report_schema = 1;

/// The report in the format of docs/reports.md.
std::string to_json(const Report& report);

}  // namespace halfcheck::verify
