#include <halfcheck/limits.hpp>

#include <fmt/format.h>

namespace halfcheck::detail {

std::vector<std::string> faults_of(const Limits& limits, Format format) {
  std::vector<std::string> faults;
  std::size_t next = 0;
  for (const auto& [name, want] : {std::pair{"min", format.min_normal()},
                                   {"max", format.max_finite()},
                                   {"lowest", format.lowest()},
                                   {"epsilon", format.epsilon()},
                                   {"denorm_min", 1},
                                   {"infinity", format.infinity()}}) {
    const auto got = static_cast<std::uint64_t>(limits.at(next++));
    if (got != want)
      faults.push_back(fmt::format("numeric_limits::{}() is {:#06x}, and should be {:#06x}", name, got, want));
  }
  if (const int nan = limits.at(next++); !format.is_nan(nan)) {
    faults.push_back(fmt::format("numeric_limits::quiet_NaN() is {:#06x}, which is no NaN", nan));
  }
  // C++ counts exponents for a significand below 1.
  for (const auto& [name, want] : {std::pair{"digits", format.fraction_bits + 1},
                                   {"min_exponent", format.min_exponent() + 1},
                                   {"max_exponent", format.max_exponent() + 1}}) {
    const int got = limits.at(next++);
    if (got != want) faults.push_back(fmt::format("numeric_limits::{} is {}, and should be {}", name, got, want));
  }
  return faults;
}

}  // namespace halfcheck::detail
