#pragma once

#include <vector>

#include "verify/run/check.hpp"
#include "verify/scalar/check/scalar_check.hpp"

// Every built-in check. The list is the same in every build and on every machine: what cannot run is skipped.
namespace halfcheck::verify {

/// The scalar checks, in the order of operations().
const std::vector<ScalarCheck>& scalar_catalogue();

/// The scalar checks, then the tensor checks.
const std::vector<Check>& catalogue();

/// The checks of the catalogue that any filter matches, or all if there is no filter. Throws UsageError unless each
/// filter matches something.
std::vector<Check> select_checks(const std::vector<std::string>& filters);

}  // namespace halfcheck::verify
