#pragma once

#include <string>
#include <vector>

#include "verify/run/check.hpp"

namespace halfcheck::cli {

/// The checks of the catalogue that any filter matches, or all if there is no filter. Throws UsageError unless each
/// filter matches something.
std::vector<verify::Check> select_checks(const std::vector<std::string>& filters);

}  // namespace halfcheck::cli
