#pragma once

#include <vector>

#include "verify/numbers/seeded.hpp"
#include "verify/numbers/signature.hpp"

// Triples of 16-bit floats on which a * b + c is hard. Of uniform ones, about one in 30,000 shows a second rounding
// in half, and far fewer in bfloat16.
namespace halfcheck::verify {

/// Every triple of the special values and their neighbours, and every pattern in each place of a few plain triples.
std::vector<Packed> triple_boundaries(Format format);

/// A triple that cancels, or whose exact result is a tie or lies a hair from one.
Packed aimed_triple(Format format, Draws& draws);

}  // namespace halfcheck::verify
