#pragma once

#include <filesystem>
#include <string>

#include "verify/report/report.hpp"

namespace halfcheck::verify {

/// Writes the arrays of the report's smallest failing case into `folder`, as .npy files. Returns the command that
/// judges them, or "" if the report has no such case. Throws OutputError.
std::string save_failing_case(const Report& report, const std::filesystem::path& folder);

/// The smallest that a report has, with the result that holds it. Null if there is none.
const Result* with_failing_case(const Report& report);

/// Those of the case, and what `judge` must be told of its types.
std::map<std::string, std::string> judge_options(const FailingCase& failing);

}  // namespace halfcheck::verify
