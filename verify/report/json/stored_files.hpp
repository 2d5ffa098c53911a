#pragma once

#include <cstddef>
#include <string>

#include "verify/report/report.hpp"

// Files that users name. These throw UsageError.
namespace halfcheck::cli {

/// It stops at `most_bytes`, so that an endless file is refused and not swallowed.
std::string read_text(const std::string& path, std::size_t most_bytes);

/// It also refuses one whose counts deny its verdicts.
verify::Report read_report(const std::string& path);

}  // namespace halfcheck::cli
