// Problems that are about the edges of bins. Their input rises with the cell in channel 0 and falls in channel 1, so
// the two winners of a window are its last and its first cell, and a single wrong edge shows.
#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include <fmt/format.h>

#include "verify/numbers/seeded.hpp"
#include "verify/numbers/value.hpp"
#include "verify/operations/roi_pool/cases/cases.hpp"

namespace halfcheck::verify::roi_pool {
namespace {

constexpr int patterns = 1 << 16;
/// Four binades of one sign.
constexpr int patterns_per_case = 4096;
constexpr int largest_roi = 4096;
constexpr int most_bins = 16;
constexpr std::array field_names{"the image", "x1", "y1", "x2", "y2"};

Problem on_ramps(std::string name, Type type, RoiPoolShape shape, const std::vector<BoxValues>& boxes) {
  shape.channels = 2;
  Problem problem = blank_problem(std::move(name), type, shape, boxes);
  for (int image = 0; image < shape.images; ++image) {
    for (std::size_t cell = 0; cell < problem.cells(); ++cell) {
      const std::uint64_t step = binary16.one() + image;
      problem.input.set_bits(problem.first_input(image, 0) + cell, widened(type, step + cell));
      problem.input.set_bits(problem.first_input(image, 1) + cell, widened(type, step - cell));
    }
  }
  return problem;
}

/// A single line of cells, along x or y.
RoiPoolShape line(bool along_x, int cells, int bins) {
  return along_x ? RoiPoolShape{1, 2, 1, cells, 0, 1, bins} : RoiPoolShape{1, 2, cells, 1, 0, bins, 1};
}

BoxValues on_line(bool along_x, double from, double to) {
  return along_x ? BoxValues{0, from, 0, to, 0} : BoxValues{0, 0, from, 0, to};
}

Problem patterns_as_entry(Type type, int field, int first) {
  const bool along_x = field % 2 == 1;
  // The scale brings these binades to the line's 32 cells, or near, and is no power of two so that products round.
  const int binade = first % 0x8000 / 1024 + 3 - binary16.bias();
  const double scale = std::ldexp(0.875, std::min(4 - binade, 15));
  const BoxValues box = field == 0 ? BoxValues{} : on_line(along_x, -2 / scale, 29 / scale);
  Problem problem = on_ramps(fmt::format("patterns from {:#06x} as {}", first, field_names.at(field)), type,
                             field == 0 ? RoiPoolShape{3, 2, 1, 1} : line(along_x, 32, 3), std::vector(1, box));
  problem.scales = {scale};
  problem.shape.rois = patterns_per_case;
  const Tensor one_box = std::exchange(problem.boxes, Tensor(box_type_for(type), std::size_t{5} * patterns_per_case));
  for (int i = 0; i < 5 * patterns_per_case; ++i) {
    problem.boxes.set_bits(i, i % 5 == field ? widened(one_box.type(), first + i / 5) : one_box.bits(i % 5));
  }
  return problem;
}

/// Each scale gets a box that it brings to the plane, and one around the origin, whose middle edges stay in sight.
Problem patterns_as_scale(Type type, int first) {
  std::vector<BoxValues> boxes;
  std::vector<double> scales;
  for (int bits = first; bits < first + patterns_per_case; ++bits) {
    const int binade = std::clamp(bits % 0x8000 / 1024 - binary16.bias(), -13, 13);
    const double unit = std::ldexp(binary16.is_negative(bits) ? -1 : 1, -binade);
    scales.push_back(to_double(binary16, bits));
    boxes.push_back({0, 1.25 * unit, 0.375 * unit, 5.5 * unit, 1.125 * unit});
    boxes.push_back({0, -3, -0.5, 3, 0.5});
  }
  Problem problem =
      on_ramps(fmt::format("patterns from {:#06x} as the scale", first), type, {1, 2, 3, 12, 0, 1, 2}, boxes);
  problem.scales = std::move(scales);
  return problem;
}

/// The middles of the first eight cells, moved up and down by each power of two that `format` can add to them.
std::vector<double> near_ties(Format format) {
  std::vector<double> corners;
  for (int cell = 0; cell < 8; ++cell) {
    for (int bit = 2; bit <= format.fraction_bits - 2; ++bit) {
      for (const double side : {-1.0, 1.0}) corners.push_back(cell + 0.5 + std::ldexp(side, -bit));
    }
  }
  return corners;
}

/// A kernel that narrows a float or double coordinate puts it on the tie, or with the second scale on infinity.
Problem corners_near_ties(Type type, int field) {
  const std::vector<double> corners = near_ties(box_type_for(type).format);
  const std::vector<double> scales{0.25, 0x1p-20};
  Problem problem = on_ramps(fmt::format("corners near ties as {}", field_names.at(field)), type,
                             {1, 2, 10, 10, 0, 1, 1}, std::vector<BoxValues>(corners.size() * scales.size()));
  problem.scales = scales;
  for (std::size_t i = 0; i < problem.boxes.size(); ++i) {
    const std::size_t roi = i / 5;
    const double corner =
        std::cmp_equal(i % 5, field) ? corners[roi % corners.size()] : BoxValues{0, 0, 0, 9, 9}.at(i % 5);
    const double coordinate = corner / scales[roi / corners.size()];
    problem.boxes.set_bits(i, type == F64::type ? std::bit_cast<std::uint64_t>(coordinate)
                                                : std::bit_cast<std::uint32_t>(static_cast<float>(coordinate)));
  }
  return problem;
}

/// Scales that half cannot hold. Their products are exact in the accumulation type, so only narrowing moves a corner.
Problem scales_near_ties(Type type) {
  std::vector<double> scales = near_ties(type == F64::type ? binary64 : binary32);
  for (double& scale : scales) scale /= 4;
  Problem problem =
      on_ramps("scales near ties", type, {1, 2, 10, 10, 0, 1, 1}, std::vector(scales.size(), BoxValues{0, 0, 0, 4, 4}));
  problem.scales = std::move(scales);
  return problem;
}

Problem sizes_in_bins(Type type, const std::vector<int>& sizes, bool along_x, int bins) {
  std::vector<BoxValues> boxes;
  boxes.reserve(sizes.size());
  // The ROI ends on an even cell, since above 2,048 a half holds no others.
  for (const int size : sizes) boxes.push_back(on_line(along_x, 1 - size % 2, size - size % 2));
  return on_ramps(fmt::format("{} in {} bin{}", along_x ? "widths" : "heights", bins, bins == 1 ? "" : "s"), type,
                  line(along_x, largest_roi + 8, bins), boxes);
}

}  // namespace

Cases box_cases(Type type) {
  Cases cases{.domain = {.name = "every pattern as each entry of a box"}, .sweeps_geometry = true};
  for (const int field : {1, 2, 3, 4, 0}) {
    for (int first = 0; first < patterns; first += patterns_per_case) {
      cases.makers.emplace_back([=] { return patterns_as_entry(type, field, first); });
    }
  }
  if (type == F16::type) return cases;
  cases.domain.name += ", and corners near ties";
  for (const int field : {1, 2, 3, 4}) cases.makers.emplace_back([=] { return corners_near_ties(type, field); });
  return cases;
}

Cases scale_cases(Type type) {
  Cases cases{.domain = {.name = "every pattern as the scale, and scales near ties"}, .sweeps_geometry = true};
  for (int first = 0; first < patterns; first += patterns_per_case) {
    cases.makers.emplace_back([=] { return patterns_as_scale(type, first); });
  }
  cases.makers.emplace_back([=] { return scales_near_ties(type); });
  return cases;
}

Cases telling_cases(Type type) {
  Cases cases = layout_cases(type, 1);
  cases.makers.resize(1);
  std::vector<int> sizes(256);
  std::iota(sizes.begin(), sizes.end(), 1);
  for (const int bins : {7, 11}) cases.makers.emplace_back([=] { return sizes_in_bins(type, sizes, true, bins); });
  for (const double scale : {0.3, 0.7, 0.5}) {
    cases.makers.emplace_back([=] {
      std::vector<BoxValues> boxes;
      boxes.reserve(sizes.size());
      for (const int size : sizes) boxes.push_back(on_line(true, 0, size));
      Problem problem = on_ramps("corners", type, line(true, 256, 1), boxes);
      problem.scales = {scale};
      return problem;
    });
  }
  return cases;
}

Cases size_cases(Type type, Level level, std::uint64_t seed) {
  constexpr int always = 128;
  const bool all = level != Level::quick;
  std::vector<int> sizes;
  Draws draws(seed);
  for (int size = 1; size <= largest_roi; ++size) {
    if (all || size <= always || size == largest_roi || draws.below(64) == 0) sizes.push_back(size);
  }
  Cases cases{.domain = {.name = all ? "every ROI size to 4096, in 1 to 16 bins" : "ROI sizes to 4096, in 1 to 16 bins",
                         .seed = all ? 0 : seed},
              .coverage = all ? Coverage::boundary : Coverage::sampled};
  for (const bool along_x : {true, false}) {
    for (int bins = 1; bins <= most_bins; ++bins) {
      cases.makers.emplace_back([=] { return sizes_in_bins(type, sizes, along_x, bins); });
    }
  }
  return cases;
}

}  // namespace halfcheck::verify::roi_pool
