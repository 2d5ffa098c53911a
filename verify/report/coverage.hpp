#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include "verify/system/enum_names.hpp"

namespace halfcheck::verify {

/// What a result's cases amount to. Only `exhaustive` means every input.
enum class Coverage : std::uint8_t { exhaustive, every_pattern, boundary, sampled, given, partial };

constexpr std::string_view name_of(Coverage coverage) {
  constexpr std::array names{"exhaustive", "every-pattern", "boundary", "sampled", "given", "partial"};
  return names.at(static_cast<std::size_t>(coverage));
}

/// Two runs saw the same inputs in the same order if these are equal.
struct DomainId {
  std::string name;
  int version = 1;         ///< Raised whenever the inputs behind a name change.
  std::uint64_t seed = 0;  ///< Zero for a domain that uses none.
};

}  // namespace halfcheck::verify
