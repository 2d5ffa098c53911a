#pragma once

#include <string>
#include <vector>

#include "verify/run/check.hpp"

namespace halfcheck::verify {

/// The checks of the catalogue that any filter matches, or all if there is no filter. Throws UsageError unless each
/// filter matches something.
std::vector<Check> select_checks(const std::vector<std::string>& filters);

}  // namespace halfcheck::verify
