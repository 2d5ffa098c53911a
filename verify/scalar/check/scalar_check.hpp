#pragma once

#include "verify/run/check.hpp"
#include "verify/scalar/check/scalar_row.hpp"

namespace halfcheck::verify {

Check make_check(ScalarCheck scalar);

}  // namespace halfcheck::verify
