#pragma once

#include <cstdint>
#include <optional>

// The plain types that users and the engine share.
namespace halfcheck {

enum class Target : std::uint8_t { cpu, cuda };

/// How much of the larger domains a run visits.
enum class Level : std::uint8_t { quick, full, deep };

enum class Rounding : std::uint8_t { nearest_even, nearest_away, toward_zero, up, down };

enum class Accuracy : std::uint8_t { float32, tight };

/// As a `sum_depth`: the terms may be added in any order.
inline constexpr std::uint64_t any_order = UINT64_MAX;

struct InstanceNormContract {
  Accuracy accuracy = Accuracy::float32;
  std::optional<std::uint64_t> sum_depth{};  ///< The most additions that one term passes through. By default a tree's.
};

}  // namespace halfcheck
