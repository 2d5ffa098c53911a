#pragma once

#include <cstdint>

namespace halfcheck::verify {

/// What a reference or the oracle says about one case.
struct Expectation {
  std::uint64_t bits = 0;
  std::uint32_t error = 0;  ///< As in reference::Expected. The oracle leaves it zero.
  double unrounded = 0;     ///< The result before rounding: 53 bits, rounded to odd. Floating results only.
};

}  // namespace halfcheck::verify
