#pragma once

#include "verify/scalar/check/scalar_check.hpp"

namespace halfcheck::verify {

/// The check that `subject` gives the very bits of `other` on the inputs of `operation`, NaN payloads included.
/// The check's target is that of `subject`; `other` may be on either.
Check equivalence_check(const Operation& operation, const std::string& name, const Subject& subject,
                        const Subject& other, bool all_triples_at_deep = true);

/// For the commands whose released check samples triples at every level. All of them are in a second one, `name`/all.
std::vector<Check> equivalence_checks(const Operation& operation, const std::string& name, const Subject& subject,
                                      const Subject& other, std::optional<Level> level);

}  // namespace halfcheck::verify
