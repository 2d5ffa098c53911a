#pragma once

#include <optional>
#include <string>

#include "verify/scalar/sweep/sweep.hpp"

namespace halfcheck::verify {

/// The options of `sweep` that state a contract, if there are any.
std::optional<std::string> options_for(const Rules& rules, const OperandRange& range, Syntax syntax);

/// For a function of one 16-bit float that no bound in ULPs admits: the options under which it passes, as a sweep has
/// shown. They leave out no more than they must, and never an operand from -1 to 1.
std::optional<std::string> tightest_contract(const Sweep& what, const RunContext& context);

}  // namespace halfcheck::verify
