#pragma once

#include <cstddef>
#include <string>

#include "verify/report/report.hpp"

// The files of earlier runs. These throw UsageError.
namespace halfcheck::cli {

/// It stops just past `most_bytes`, so that an endless file is refused and not swallowed.
std::string read_text(const std::string& path, std::size_t most_bytes);

verify::Report read_report(const std::string& path);

}  // namespace halfcheck::cli
