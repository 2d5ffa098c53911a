#pragma once

#include <array>
#include <halfcheck/detail/vocabulary.hpp>
#include <string_view>

// The words of reports and options for the public enumerations.
namespace halfcheck {

constexpr std::string_view name_of(Target target) { return target == Target::cpu ? "cpu" : "cuda"; }

constexpr std::string_view name_of(Level level) {
  return std::array{"quick", "full", "deep"}.at(static_cast<std::size_t>(level));
}

constexpr std::string_view name_of(Rounding rounding) {
  return std::array{"nearest-even", "nearest-away", "toward-zero", "up", "down"}.at(static_cast<std::size_t>(rounding));
}

}  // namespace halfcheck
