#pragma once

#include <cstdint>
#include <vector>

#include "verify/numbers/signature.hpp"

// The inputs that stand in for a domain too large to visit whole. They may repeat, and come in no order.
namespace halfcheck::verify {

/// A few hundred patterns of a 16-bit format: both ends of every binade, and NaNs with one payload bit.
std::vector<std::uint64_t> edge_patterns(Format format);

/// The inputs at which the result changes or a special case begins, and their neighbours.
std::vector<Packed> boundary_inputs(const Signature& signature);

/// Appends `count` seeded inputs. Of those wider than the result, most are aimed at the result's finite range.
void append_sample(const Signature& signature, std::uint64_t seed, std::uint64_t count, std::vector<Packed>& inputs);

}  // namespace halfcheck::verify
