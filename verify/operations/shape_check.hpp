#pragma once

#include <functional>
#include <string>

#include "verify/operations/shapes.hpp"
#include "verify/tensor/tensor_case.hpp"

namespace halfcheck::verify {

/// A case at one shape, with ordinary values. They follow from the seed alone.
using CaseAt = std::function<TensorCase(const Extents& shape, std::uint64_t seed, int threads)>;

/// The check of one pass of a kernel at the generated shapes, or at `given` if there are any. Its id is that of
/// `subject`, with "shapes" or "given-shapes" added. The kernel refuses a shape by throwing std::invalid_argument.
Check shape_check(const TensorOperation& operation, Target target, const std::string& subject, std::string contract,
                  const Shapes& given, const CaseAt& case_at);

}  // namespace halfcheck::verify
