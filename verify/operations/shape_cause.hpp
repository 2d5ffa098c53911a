#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "verify/operations/shapes.hpp"

namespace halfcheck::verify {

/// For each shape that was judged, whether the kernel failed on it.
using Failures = std::map<Extents, bool>;

/// A failing shape in which no extent could be made smaller. `fails` gives nothing for a shape that is not judged.
/// What it tries, and some neighbours of the answer, are added to `seen`, which must hold a failure.
Extents shrink(const TensorOperation& operation, Failures& seen,
               const std::function<std::optional<bool>(const Extents&)>& fails);

/// "channels is a multiple of 64": a condition that holds for every failing shape and for no passing one. Empty if
/// there is no simple one.
std::string failing_condition(const TensorOperation& operation, const Failures& seen);

}  // namespace halfcheck::verify
