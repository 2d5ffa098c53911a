#pragma once

#include <cstdint>
#include <functional>

#include <halfcheck/law.hpp>
#include "verify/scalar/check/scalar_check.hpp"

// Laws of conversions and comparisons. They use no reference, so they are a second opinion on the sweeps. Each names
// the contracts that imply it; no subject that meets one of those can break it.
namespace halfcheck::properties {

/// A subject on either target, as a function of one case.
struct ScalarFunction {
  verify::Signature signature;
  std::function<std::uint64_t(verify::Packed)> call;
};

/// `check` and `context` must outlive the function.
ScalarFunction function_of(const verify::ScalarCheck& check, const verify::RunContext& context);

/// Widening and narrowing again gives the same bits, and NaN for NaN. Any rounding mode, subnormals kept.
Law round_trip(const ScalarFunction& widen, const ScalarFunction& narrow);

/// A greater number never narrows to a lesser one. Any rounding mode.
Law monotonic(const ScalarFunction& narrow);

/// Negating the operand negates the result, zeros included. Rounding to nearest or toward zero.
Law symmetric(const ScalarFunction& narrow);

/// No neighbour of a finite result is nearer to the operand. Rounding to nearest, subnormals kept.
Law nearest(const ScalarFunction& narrow);

/// Exactly one of less, equal, greater and "an operand is NaN" holds. Ordered comparisons.
Law exactly_one_relation(const ScalarFunction& less, const ScalarFunction& equal, const ScalarFunction& greater);

/// `first(a, b)` is `second(b, a)`, or both are NaN: less and greater; or equality, a sum or IEEE's minimum with
/// itself.
Law mirrored(const ScalarFunction& first, const ScalarFunction& second);

/// One lane of a packed function gives what the scalar one does, or both are NaN. Both round correctly, in one mode.
Law packed_equals_scalar(const ScalarFunction& lane, const ScalarFunction& scalar);

/// The laws of one function that its operation and rules imply. A bound in ULPs implies none.
std::vector<Law> scalar_laws(const verify::Operation& operation, const verify::Rules& rules,
                             const ScalarFunction& function);

}  // namespace halfcheck::properties
