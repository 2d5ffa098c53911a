#pragma once

#include <string_view>
#include <vector>

#include "verify/run/check.hpp"
#include "verify/scalar/check/scalar_check.hpp"

// Every built-in check. The list is the same in every build and on every machine: what cannot run is skipped.
namespace halfcheck::verify {

/// The scalar checks, in the order of operations().
const std::vector<ScalarCheck>& scalar_catalogue();

/// The scalar checks, then the tensor checks.
const std::vector<Check>& catalogue();

}  // namespace halfcheck::verify
