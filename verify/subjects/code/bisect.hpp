#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "verify/run/run_context.hpp"
#include "verify/scalar/subject/subject.hpp"
#include "verify/subjects/code/child.hpp"

namespace halfcheck::verify {

/// Loads the subjects again, in a child.
using Reload = std::function<std::vector<Subject>(RunContext&)>;

/// An input among those of `suspects` on which a subject, run alone, crashes, hangs or raises an error.
/// Each round runs ever smaller batches in a new child, since the last one did not survive.
std::optional<Packed> bisect(const Signature& signature, std::vector<OpenCall> suspects, double call_seconds,
                             const Reload& reload);

}  // namespace halfcheck::verify
