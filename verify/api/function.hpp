#pragma once

#include <vector>

#include "verify/api/options.hpp"
#include "verify/subjects/array_exchange.hpp"

namespace halfcheck::verify {

/// The checks of a function of arrays, which `exchange` calls and must outlive them. Of a scalar function, `subject`
/// has only the name. Throws UsageError.
std::vector<Check> checks_of_function(AnyOperation operation, TensorSubject subject, const Settings& settings,
                                      ArrayExchange& exchange);

/// The exchange's callee stands for two functions, and heeds TensorCall::is_for_other.
Check equivalence_of_functions(const Operation& operation, const std::string& name, ArrayExchange& exchange);

/// The subject, with the exchange as its kernel.
TensorSubject served_by(ArrayExchange& exchange, TensorSubject subject);

}  // namespace halfcheck::verify
