#pragma once

#include "verify/scalar/check/scalar_check.hpp"

namespace halfcheck::verify {

/// The check that `subject` gives the very bits of `other` on the inputs of `operation`, NaN payloads included.
/// The check's target is that of `subject`; `other` may be on either.
Check equivalence_check(const Operation& operation, const std::string& name, const Subject& subject,
                        const Subject& other);

}  // namespace halfcheck::verify
