// Problems that are about the values in a window.
#include <cmath>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include "verify/numbers/seeded.hpp"
#include "verify/operations/roi_pool/cases/cases.hpp"
#include "verify/operations/roi_pool/reference/dyadic.hpp"
#include "verify/tensor/values.hpp"

namespace halfcheck::verify::roi_pool {
namespace {

constexpr std::uint64_t half_minus_infinity = binary16.sign_mask() | binary16.infinity();

/// The next value down. The lowest finite one stays, so that a plane of finite patterns holds nothing else.
std::uint64_t just_below(Format format, std::uint64_t bits) {
  if (bits == format.lowest()) return bits;
  if (bits == 0) return format.sign_mask() | 1;
  return format.is_negative(bits) ? bits + 1 : bits - 1;
}

/// A plane is one binade of one sign. A finite pattern's rivals lose by one step of the tensor's type. The two planes
/// of non-finite patterns come twice: among ones, and among -inf.
Problem every_pattern_at(Type type, int position) {
  // The ROI starts at column 1, so that windows straddle the edges of aligned loads. What lies outside it would win.
  constexpr RoiPoolShape shape{1, 66, 32, 136, 1, 16, 64};
  Problem problem =
      blank_problem(fmt::format("every pattern at position {}", position), type, shape, {{0, 1, 0, 128, 31}});
  for (std::size_t i = 0; i < problem.inputs(); ++i) problem.input.set_bits(i, type.format.max_finite());
  for (int channel = 0; channel < shape.channels; ++channel) {
    const int binade = channel < 64 ? channel : 31 + 32 * (channel - 64);
    const std::uint64_t backdrop = widened(type, channel < 64 ? binary16.one() : half_minus_infinity);
    for (int window = 0; window < 1024; ++window) {
      const std::uint64_t bits = pattern_of(type, binade * 1024 + window);
      const std::uint64_t rival = type.format.is_finite(bits) ? just_below(type.format, bits) : backdrop;
      const std::size_t corner = problem.first_input(0, channel) + window / 64 * 2 * shape.width + window % 64 * 2 + 1;
      for (int k = 0; k < 4; ++k)
        problem.input.set_bits(corner + k / 2 * shape.width + k % 2, k == position ? bits : rival);
    }
  }
  return problem;
}

/// Each channel draws from a palette of its own, so that no kind of value hides another.
void paint(Problem& problem, Draws& draws, std::size_t first_palette = 0) {
  const Type type = problem.input.type();
  const auto pick = [&](std::initializer_list<std::uint64_t> palette) {
    return palette.begin()[draws.below(palette.size())];
  };
  const auto next = [&](std::size_t channel) -> std::uint64_t {
    switch ((first_palette + channel) % palettes) {
      case 0: return draws.below(binary16.infinity()) | pick({0, 0x8000});
      case 1: return pick({0x3c00, 0x3c01, 0x3c02, 0x4000});
      case 2: return pick({0x0000, 0x8000, 0x8001});
      case 3: return draws.below(binary16.max_finite()) + 0x8001;
      case 4: return draws.below(16) == 0 ? pick({0x7c00, 0x7c01, 0xfe00}) : draws.below(binary16.infinity());
      case 5: return pick({0xfc00, 0xfc00, 0xfc00, 0xfbff, 0x7e00, 0xfc01});
      default: return draws.below(binary16.min_normal()) | pick({0, 0x8000});
    }
  };
  for (std::size_t i = 0; i < problem.inputs(); ++i) {
    problem.input.set_bits(i, widened(type, next(i / problem.cells() % problem.shape.channels)));
  }
  // A loop that stops one short of the plane's end then loses a winner.
  for (int image = 0; image < problem.shape.images; ++image) {
    problem.input.set_bits(problem.first_input(image, 1) - 1, widened(type, binary16.max_finite()));
  }
}

/// Corners in quarters of a cell, up to a quarter of the plane outside it. One box in eight is inverted on each axis.
std::vector<BoxValues> seeded_boxes(const RoiPoolShape& shape, double scale, Draws& draws) {
  const auto ends = [&](int cells) {
    const auto corner = [&] { return (static_cast<double>(draws.below(6 * cells + 8)) - cells - 4) / 4 / scale; };
    std::pair pair{corner(), corner()};
    if ((pair.first > pair.second) != (draws.below(8) == 0)) std::swap(pair.first, pair.second);
    return pair;
  };
  std::vector<BoxValues> boxes{{0, 0, 0, (shape.width - 1) / scale, (shape.height - 1) / scale}};
  while (std::cmp_less(boxes.size(), shape.rois)) {
    const auto [left, right] = ends(shape.width);
    const auto [top, bottom] = ends(shape.height);
    boxes.push_back({static_cast<double>(draws.below(shape.images)), left, top, right, bottom});
  }
  return boxes;
}

struct Layout {
  std::string_view name;
  RoiPoolShape shape;
  double scale;
};

constexpr auto layouts = std::to_array<Layout>({
    {"odd sizes", {3, 7, 13, 17, 45, 3, 5}, 0.25},
    {"rows of 84 cells", {2, 7, 20, 84, 64, 7, 7}, 0.0625},
    {"rows of 40 cells", {2, 7, 24, 40, 300, 2, 3}, 0.3},
    {"600 ROIs in one bin", {2, 7, 12, 24, 600, 1, 1}, 1},
    {"rows of 6 cells", {2, 7, 9, 6, 33, 4, 9}, 1},
    {"a single cell", {1, 7, 1, 1, 9, 3, 3}, 1},
    {"a plane of 47 by 47", {1, 7, 47, 47, 9, 7, 7}, 1},
    {"a plane of 257 by 256", {1, 2, 257, 256, 3, 16, 4}, 0.5},
    {"2,100 bins in a row", {1, 3, 2, 2000, 3, 1, 2100}, 1},
    {"130 by 130 bins", {2, 1, 150, 131, 2, 130, 130}, 1},
});

Problem seeded_problem(Type type, const Layout& layout, std::uint64_t seed) {
  Draws draws(seed);
  Problem problem =
      blank_problem(std::string(layout.name), type, layout.shape, seeded_boxes(layout.shape, layout.scale, draws));
  problem.scales = {layout.scale};
  paint(problem, draws);
  return problem;
}

Problem odd_boxes(Type type, double scale, std::uint64_t seed) {
  constexpr double infinity = HUGE_VAL;
  const double nan = std::nan("");
  std::vector<BoxValues> boxes{{0, 0, 0, 28, 28},      {1, 2, 1, 58, 29},         {0, 5, 5, 5, 5},
                               {1, 9, 9, 2, 2},        {0, 9, 2, 2, 9},           {1, -9, -9, -2, -2},
                               {0, 64, 0, 90, 9},      {1, 0, 32, 9, 90},         {0, -20, -20, 99, 99},
                               {1, 63, 31, 64, 32},    {0, -0.5, -0.5, 0.5, 0.5}, {1, 0.49, 1.5, 2.5, 3.5},
                               {1.5, 1, 1, 9, 9},      {-0.5, 1, 1, 9, 9},        {0, -65504, -65504, 65504, 65504},
                               {0, 0, 0, 65504, 65504}};
  for (const double image : {-1.0, 2.0, 65504.0, -65504.0}) boxes.push_back({image, 1, 1, 9, 9});
  for (std::size_t field = 0; field < 5; ++field) {
    for (const double value : {infinity, -infinity, nan})
      boxes.emplace_back(BoxValues{0, 1, 1, 9, 9}).at(field) = value;
  }
  Problem problem = blank_problem(fmt::format("odd boxes at scale {}", scale), type, {2, 7, 32, 64, 0, 7, 7}, boxes);
  problem.scales = {scale};
  Draws draws(seed);
  paint(problem, draws);
  return problem;
}

}  // namespace

std::uint64_t widened(Type type, std::uint64_t half) {
  const Format format = type.format;
  const std::uint64_t sign = binary16.is_negative(half) ? format.sign_mask() : 0;
  if (type == BF16::type) {
    const std::uint64_t magnitude = half & binary16.magnitude_mask();
    if (binary16.is_nan(half))
      return sign | (format.infinity() + 1 + (magnitude - binary16.infinity() - 1) % format.fraction_mask());
    return sign | (magnitude < binary16.max_finite() ? magnitude : magnitude - binary16.infinity() + format.infinity());
  }
  const int shift = format.fraction_bits - binary16.fraction_bits;
  switch (binary16.classify(half)) {
    case PatternClass::normal:
      return sign | ((((half & binary16.magnitude_mask()) - binary16.one()) << shift) + format.one());
    case PatternClass::infinity:
    case PatternClass::nan: return sign | format.infinity() | (half & binary16.fraction_mask()) << shift;
    default: return Dyadic::of(binary16, half).bits_in(format);
  }
}

Problem blank_problem(std::string name, Type type, RoiPoolShape shape, const std::vector<BoxValues>& boxes) {
  shape.rois = static_cast<int>(boxes.size());
  Problem problem{
      .name = std::move(name), .shape = shape, .boxes = Tensor(TensorSpec(box_type_for(type), {boxes.size(), 5}))};
  problem.input = Tensor(TensorSpec(type, input_shape(shape)));
  for (std::size_t i = 0; const BoxValues& box : boxes) {
    for (const double value : box)
      problem.boxes.set_bits(i++, widened(box_type_for(type), nearest_bits(binary16, value)));
  }
  return problem;
}

Problem ordinary_problem(Type type, const RoiPoolShape& shape, std::uint64_t seed) {
  Draws draws(seed);
  std::vector<BoxValues> boxes(shape.rois);
  for (int roi = 0; roi < shape.rois; ++roi) {
    const bool is_last = roi + 1 == shape.rois;
    // Where the plane allows it a bin is a whole number of cells, so that every geometry gives the same windows.
    const auto span = [&](int cells, int bins) -> std::array<double, 2> {
      if (cells < bins) return {0, cells - 1.0};
      const int size = bins * (roi == 0 ? (cells + bins - 1) / bins : 1 + static_cast<int>(draws.below(cells / bins)));
      const int first = roi == 0 ? 0 : (is_last ? cells - size : static_cast<int>(draws.below(cells - size + 1)));
      return {static_cast<double>(first), first + size - 1.0};
    };
    const auto [left, right] = span(shape.width, shape.pooled_width);
    const auto [top, bottom] = span(shape.height, shape.pooled_height);
    boxes[roi] = {static_cast<double>(is_last ? shape.images - 1 : roi % shape.images), left, top, right, bottom};
  }
  Problem problem = blank_problem("", type, shape, boxes);
  // Of either sign, from 2^-8 to 2^8, with every bit of the fraction in use.
  const Format format = type.format;
  for (std::size_t i = 0; i < problem.input.size(); ++i) {
    const std::uint64_t word = draws.next();
    problem.input.set_bits(i, format.with_sign(word >> 63 != 0, format.one() - 8 * format.min_normal() +
                                                                    word % (16 * format.min_normal())));
  }
  return problem;
}

Problem hard_problem(Type type, const RoiPoolShape& shape, std::size_t round, std::uint64_t seed) {
  constexpr double scale = 0.25;
  Draws draws(seed + round);
  std::vector<BoxValues> boxes = seeded_boxes(shape, scale, draws);
  // Every other box is large, and ends within the plane, where an edge that is rounded outward finds a cell.
  for (std::size_t roi = 1; roi < boxes.size(); roi += 2) {
    const auto start = [&](int cells) { return (cells - 2.0 - static_cast<double>(draws.below(64) + 16)) / scale; };
    boxes[roi] = {boxes[roi][0], start(shape.width), start(shape.height), (shape.width - 2) / scale,
                  (shape.height - 2) / scale};
  }
  Problem problem = blank_problem("", type, shape, boxes);
  problem.scales = {scale};
  paint(problem, draws, (round - 1) * shape.channels);
  return problem;
}

Cases pattern_cases(Type type) {
  Cases cases{.domain = {.name = "every pattern in every position"}};
  for (int position = 0; position < 4; ++position) {
    cases.makers.emplace_back([=] { return every_pattern_at(type, position); });
  }
  return cases;
}

Cases layout_cases(Type type, std::uint64_t seed) {
  Cases cases{.domain = {.name = "layouts", .seed = seed}, .coverage = Coverage::boundary};
  Draws seeds(seed);
  for (const Layout& layout : layouts) {
    cases.makers.emplace_back([type, layout, own = seeds.next()] { return seeded_problem(type, layout, own); });
  }
  // At the second scale, a coordinate of 65504 lies beyond 2^40.
  for (const double scale : {1.0, 0x1p25}) {
    cases.makers.emplace_back([type, scale, own = seeds.next()] { return odd_boxes(type, scale, own); });
  }
  return cases;
}

}  // namespace halfcheck::verify::roi_pool
