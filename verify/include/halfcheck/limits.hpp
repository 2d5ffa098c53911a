#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include <halfcheck/detail/erased.hpp>
#include <halfcheck/format.hpp>

namespace halfcheck {

namespace detail {

/// In this order: min, max, lowest, epsilon, denorm_min, infinity and quiet_NaN as bits; then digits, min_exponent
/// and max_exponent.
using Limits = std::array<int, 10>;

std::vector<std::string> faults_of(const Limits& limits, Format format);

}  // namespace detail

/// What is wrong with std::numeric_limits of a two-byte type, a line for each member. Empty if nothing is.
template <class Half>
[[nodiscard]] std::vector<std::string> numeric_limits_faults(Format format = binary16) {
  using Limits = std::numeric_limits<Half>;
  if constexpr (Limits::is_specialized) {
    const auto bits = [](Half value) -> int { return detail::with_bits_of<std::uint16_t>(value); };
    return detail::faults_of({bits(Limits::min()), bits(Limits::max()), bits(Limits::lowest()), bits(Limits::epsilon()),
                              bits(Limits::denorm_min()), bits(Limits::infinity()), bits(Limits::quiet_NaN()),
                              Limits::digits, Limits::min_exponent, Limits::max_exponent},
                             format);
  } else {
    return {"numeric_limits is not specialised, so lowest(), max() and the rest are all 0"};
  }
}

}  // namespace halfcheck
