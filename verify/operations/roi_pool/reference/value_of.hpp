#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "verify/numbers/value.hpp"

namespace halfcheck::verify::roi_pool {

/// to_double() for half, float and double, fast enough for every cell of a large tensor.
inline double value_of(Format format, std::uint64_t bits) {
  if (format == binary64) return std::bit_cast<double>(bits);
  if (format == binary32) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  static const std::vector<double> halves = [] {
    std::vector<double> values(1 << 16);
    for (std::size_t half = 0; half < values.size(); ++half) values[half] = to_double(binary16, half);
    return values;
  }();
  return halves[bits];
}

}  // namespace halfcheck::verify::roi_pool
