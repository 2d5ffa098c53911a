#pragma once

#include "verify/report/report.hpp"
#include "verify/scalar/operation/operation.hpp"
#include "verify/scalar/tally/tally.hpp"

// How a scalar tally and its cases appear in a result.
namespace halfcheck::verify {

/// All but the witnesses and the regions, which need the domain.
void copy_counts(const Tally& tally, const Signature& signature, Result& result);

/// What is wanted comes from the oracle.
Witness describe_case(const Operation& operation, const Rules& rules, Packed input, Observation seen);

}  // namespace halfcheck::verify
