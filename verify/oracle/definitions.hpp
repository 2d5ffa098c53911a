#pragma once

#include <functional>

#include "verify/numbers/contract.hpp"
#include "verify/numbers/relation.hpp"
#include "verify/numbers/signature.hpp"
#include "verify/reference/expectation.hpp"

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
Definition sum();

}  // namespace halfcheck::verify::oracle
