#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "verify/subjects/code/child.hpp"
#include "verify/run/run_context.hpp"
#include "verify/scalar/subject/subject.hpp"

namespace halfcheck::cli {

/// Loads the subjects again, in a child.
using Reload = std::function<std::vector<verify::Subject>(verify::RunContext&)>;

/// An input among those of `suspects` on which a subject, run alone, crashes, hangs or raises an error.
/// Each round runs ever smaller batches in a new child, since the last one did not survive.
std::optional<verify::Packed> find_culprit(const verify::Signature& signature, std::vector<OpenCall> suspects,
                                           double call_seconds, const Reload& reload);

}  // namespace halfcheck::cli
