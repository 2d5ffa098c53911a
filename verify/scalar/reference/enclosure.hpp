#pragma once

#include <cstdint>

namespace halfcheck::verify::reference {

/// A reference that is one correctly rounded arithmetic step on 16-bit floats may declare
/// `static constexpr Enclosure enclosure`. The fused sweep then uses_intervals results with float arithmetic, and calls
/// the reference only for the few that the interval test cannot vouch for. See verify/scalar/fused/interval_test.cuh.
enum class Enclosure : std::uint8_t { sum, difference, product, quotient, fused_multiply_add };

}  // namespace halfcheck::verify::reference
