#pragma once

#include <cstdint>
#include <functional>

#include "verify/numbers/contract.hpp"
#include "verify/numbers/relation.hpp"
#include "verify/numbers/signature.hpp"
#include "verify/scalar/oracle/complex_slice.hpp"
#include "verify/scalar/oracle/expectation.hpp"

// The oracle of each scalar operation, behind an interface that is free of Boost.
namespace halfcheck::verify::oracle {

using Definition = std::function<Expectation(const Signature&, Packed, const Rules&)>;

Definition conversion();
Definition comparison(Relation predicate);
Definition extremum(Extremum which);
Definition is_nan();
Definition is_inf();
Definition is_finite();
Definition inf_sign();

/// What is done to a result: nothing; a clamp to [+0, 1] in which NaN gives +0; or a clamp from below at +0.
enum class Clamp : std::uint8_t { none, saturate, rectify };

Definition sum(Clamp clamp = Clamp::none);
Definition difference(Clamp clamp = Clamp::none);
Definition product(Clamp clamp = Clamp::none);
Definition quotient();
Definition remainder(Remainder kind);
Definition fused_multiply_add(Clamp clamp = Clamp::none);
Definition increment(int step);
Definition complex_multiply_add(ComplexPart part);

/// A value, rounded to the result type. It must be exact, or have a set bit after its leading ones.
Definition rounded(std::function<double(Packed)> value_at);

}  // namespace halfcheck::verify::oracle
