#pragma once

#include <cstdint>

#include <halfcheck/detail/neighbour.hpp>

// A function on pairs is swept one lane at a time, with other values in the lane beside it.
namespace halfcheck::verify {

enum class Lane : std::uint8_t { low, high };

using halfcheck::detail::neighbour_of;

}  // namespace halfcheck::verify
