#pragma once

#include <string>
#include <vector>

#include "verify/run/settings.hpp"
#include "verify/subjects/array_exchange.hpp"
#include "verify/run/check.hpp"
#include "verify/scalar/operation/operation.hpp"

// The checks of what Python offers. These throw UsageError, and the lender must outlive what they return.
namespace halfcheck::python {

/// What is known of a callable before it is swept.
struct Callable {
  std::string name;
  verify::Type type = verify::F16::type;
  verify::Type weights = verify::F16::type;
  bool has_backward = false;
  bool has_argmax = false;
  bool takes_single_elements = true;
};

/// Null for a tensor operation.
const verify::Operation* scalar_named(const std::string& operation);
std::vector<std::string> operation_names();
verify::Type type_named(const std::string& name);

std::vector<verify::Check> checks_of_callable(const std::string& operation, const Callable& callable,
                                              const cli::OperationOptions& given, Lender& lender);

/// A scalar operation's operands and results are `arrays`, and a tensor operation's are among the options.
verify::Check check_of_arrays(const std::string& operation, const cli::OperationOptions& given,
                              std::vector<verify::Tensor> arrays);

}  // namespace halfcheck::python
