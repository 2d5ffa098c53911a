#pragma once

#include "verify/engine/check.hpp"
#include "verify/engine/scalar_row.hpp"

namespace halfcheck::verify {

Check make_check(ScalarCheck scalar);

}  // namespace halfcheck::verify
