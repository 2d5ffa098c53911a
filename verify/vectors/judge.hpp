#pragma once

#include <string>
#include <string_view>

#include "verify/engine/check.hpp"
#include "verify/operation/operation.hpp"

namespace halfcheck::verify {

/// The operation that we or Berkeley TestFloat call `name`, or null.
const Operation* find_vector_operation(std::string_view name);

/// The check of a file of vectors, which it reads as it runs. A bad file makes the run throw InputError.
Check check_of_vectors(const Operation& operation, const Rules& rules, const std::string& path);

}  // namespace halfcheck::verify
