#pragma once

#include "verify/operations/formula/cases.hpp"

namespace halfcheck::verify::formula {

/// Each kind of row, and then every pattern, in one argument at a time; then all at once, and the examples.
void check_values(const Cases& cases, const Shapes& given, const RunContext& context, Result& result);

}  // namespace halfcheck::verify::formula
