#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace halfcheck::verify {

/// How much of the larger domains a run visits.
enum class Level : std::uint8_t { quick, full, deep };

/// What a result's cases amount to. Only `exhaustive` means every input.
enum class Coverage : std::uint8_t { exhaustive, every_pattern, boundary, sampled, given, partial };

constexpr std::string_view name_of(Level level) {
  constexpr std::array names{"quick", "full", "deep"};
  return names.at(static_cast<std::size_t>(level));
}

constexpr std::string_view name_of(Coverage coverage) {
  constexpr std::array names{"exhaustive", "every-pattern", "boundary", "sampled", "given", "partial"};
  return names.at(static_cast<std::size_t>(coverage));
}

}  // namespace halfcheck::verify
