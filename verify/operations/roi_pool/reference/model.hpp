#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include <halfcheck/format.hpp>
#include <halfcheck/roi_pool.hpp>

namespace halfcheck::verify::roi_pool {

/// What no contract allows. The fast reference can make each of these faults, so that a diagnosis can try it.
struct Faults {
  bool starts_from_zero = false;
  bool start_can_win = false;  ///< A cell that equals the starting value gets the argmax.
  bool last_wins = false;
  bool orders_zeros = false;
  bool compares_flushed = false;  ///< A subnormal ranks as zero.
  bool returns_flushed = false;
  bool index_in_half = false;
  bool drops_last_cell = false;  ///< Of the plane.
  bool first_image_only = false;

  bool truncates_corners = false;
  bool corners_to_even = false;
  bool excludes_end = false;  ///< The ROI spans end - start cells.
  bool floors_edges = false;
  bool drops_last_row = false;  ///< Of each window.
  bool drops_last_column = false;
};

/// How a kernel is held to behave, or is suspected to.
struct Model {
  RoiPoolContract contract{};
  /// The kernel opts in to the library's rule: a box that is invalid, or reaches beyond 2^40, has only empty bins.
  /// Otherwise an invalid box is unjudged, and a far one is judged exactly.
  bool invalid_boxes_are_empty = false;
  Faults faults{};
};

inline constexpr int farthest_corner_bits = 40;

std::string_view name_of(RoiGeometry geometry);
std::string describe(const Model& model);
/// Those with which `judge` has this model.
std::map<std::string, std::string> options_of(const Model& model);

/// Nothing for `exact`.
constexpr std::optional<Format> format_of(RoiGeometry geometry) {
  if (geometry == RoiGeometry::exact) return std::nullopt;
  return geometry == RoiGeometry::half ? binary16 : (geometry == RoiGeometry::float32 ? binary32 : binary64);
}

constexpr RoiGeometry edges_of(const RoiPoolContract& contract) { return contract.edges.value_or(contract.geometry); }

}  // namespace halfcheck::verify::roi_pool
