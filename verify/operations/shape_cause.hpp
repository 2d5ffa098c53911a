#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "verify/operations/shapes.hpp"

namespace halfcheck::verify {

/// For each shape that was judged, whether the kernel failed on it.
using Failures = std::map<Extents, bool>;

struct ShapeCause {
  Extents smallest;  ///< A failing shape in which no extent could be made smaller.
                     /// "channels is a multiple of 64". Empty unless a simple one tells all failures from all passes.
  std::string condition{};
  bool is_of_alignment = false;  ///< The condition speaks of a multiple.
};

/// `fails` gives nothing for a shape that is not judged. What it tries is added to `seen`, which must hold a failure.
ShapeCause find_cause(const TensorOperation& operation, Failures& seen,
                      const std::function<std::optional<bool>(const Extents&)>& fails);

}  // namespace halfcheck::verify
