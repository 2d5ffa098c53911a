#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <vector>

#include "verify/operations/roi_pool/reference/problem.hpp"
#include "verify/scalar/domain/domain.hpp"

// The built-in problems. Their boxes have the type that box_type_for() gives.
namespace halfcheck::verify::roi_pool {

struct Cases {
  DomainId domain{};
  Coverage coverage = Coverage::every_pattern;
  bool sweeps_geometry = false;  ///< The coverage holds only for a kernel that takes invalid boxes too.
  std::vector<std::function<Problem()>> makers{};
};

/// Every half pattern in each position of a 2 by 2 window.
Cases pattern_cases(Type type);
/// Ties, signed zeros, odd and invalid boxes, every alignment of rows, large planes and many bins.
Cases layout_cases(Type type, std::uint64_t seed);
/// Every half pattern as each of a box's five entries. In a wider type, corners that half cannot hold too.
Cases box_cases(Type type);
/// Every half pattern as the scale, and scales that half cannot hold.
Cases scale_cases(Type type);
/// ROIs of each size up to 4,096, in 1 to 16 bins, on each axis. At `quick`, the sizes above 128 are a seeded sample.
Cases size_cases(Type type, Level level, std::uint64_t seed);

/// A few in which each way to round corners or edges, and to choose a winner, gives other results.
Cases telling_cases(Type type);

/// Ordinary values and boxes. The first box covers its image, and the last ends where the input does.
Problem ordinary_problem(Type type, const RoiPoolShape& shape, std::uint64_t seed);

/// Ties, zeros and values that are not finite, under boxes that lie anywhere. Each channel has one of the
/// palettes, and each round, from 1, goes on where the last one ended.
Problem hard_problem(Type type, const RoiPoolShape& shape, std::size_t round, std::uint64_t seed);
inline constexpr std::size_t palettes = 7;

using BoxValues = std::array<double, 5>;

/// A problem with an input of zeros. `shape.rois` is set from the boxes, which are rounded to half.
Problem blank_problem(std::string name, Type type, RoiPoolShape shape, const std::vector<BoxValues>& boxes);

/// The pattern of `type` with the value of a half. A NaN keeps its payload. A bfloat16 cannot have every value, so it
/// has the half's class and its place in the order.
std::uint64_t widened(Type type, std::uint64_t half);
/// As `bits` goes through all 16-bit patterns, so does this through those of `type`, or those of half in a wider one.
inline std::uint64_t pattern_of(Type type, std::uint64_t bits) { return type.bits == 16 ? bits : widened(type, bits); }

}  // namespace halfcheck::verify::roi_pool
