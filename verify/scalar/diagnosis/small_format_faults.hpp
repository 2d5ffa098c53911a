#pragma once

#include "verify/scalar/diagnosis/fault_model.hpp"

namespace halfcheck::verify {

/// Those of a conversion to or from fp8, fp6 or fp4, beside the ones that any operation may have.
void add_small_format_faults(const Operation& operation, const Rules& rules, std::vector<DepartureKind>& kinds);

}  // namespace halfcheck::verify
