#pragma once

#include <cstddef>
#include <cstdint>

// The sizes of the parts of a report. Stored reports rest on them, so they can never change.
namespace halfcheck::verify {

inline constexpr std::size_t max_regions = 16;
inline constexpr std::size_t max_witnesses = 8;
inline constexpr std::uint32_t max_shards = 65536;
inline constexpr std::size_t map_words = 65536 / 32;
inline constexpr std::size_t error_bins = 1024;

}  // namespace halfcheck::verify
