#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "verify/run/check.hpp"
#include "verify/scalar/operation/operation.hpp"
#include "verify/tensor/tensor.hpp"

namespace halfcheck::verify {

/// The operation that we or Berkeley TestFloat call `name`, or null. TestFloat's roundToInt is one operation
/// for each `rounding`.
const Operation* find_vector_operation(std::string_view name, Rounding rounding);

/// The check of a file of vectors, which it reads as it runs. A bad file makes the run throw UsageError.
Check check_of_vectors(const Operation& operation, const Contract& contract, const std::string& path);

/// The same for arrays: one for each operand and then the results, of the operation's types and of one size.
Check check_of_arrays(const Operation& operation, const Contract& contract, std::vector<Tensor> arrays);

}  // namespace halfcheck::verify
