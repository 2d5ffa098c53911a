#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "verify/numbers/signature.hpp"

// The inputs that stand in for a domain too large to visit whole. They may repeat, and come in no order.
namespace halfcheck::verify {

/// A few hundred patterns of a 16-bit format: both ends of every binade, and NaNs with one payload bit.
std::vector<std::uint64_t> edge_patterns(Format format);

/// The inputs at which the result changes or a special case begins, and their neighbours.
std::vector<Packed> boundary_inputs(const Signature& signature);

/// Fills `inputs` with seeded ones. Of those wider than the result, most are aimed at the result's finite range,
/// and most triples at the hard cases of a fused multiply-add.
void draw_sample(const Signature& signature, std::uint64_t seed, std::span<Packed> inputs);

}  // namespace halfcheck::verify
