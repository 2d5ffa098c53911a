#include "verify/operations/roi_pool/cases/gradient_cases.hpp"

#include <utility>

#include "verify/numbers/seeded.hpp"

namespace halfcheck::verify::roi_pool {
namespace {

/// `rois` ROIs over the whole of a plane of zeros.
std::function<Problem()> whole_planes(const char* name, Type type, RoiPoolShape shape) {
  return [=] {
    const BoxValues box{0, 0, 0, shape.width - 1.0, shape.height - 1.0};
    return blank_problem(name, type, shape, std::vector(shape.rois, box));
  };
}

}  // namespace

std::uint64_t seeded_gradient(Format format, std::uint64_t word) {
  const std::uint64_t magnitude = format.one() - 4 * format.min_normal() + word % (8 * format.min_normal());
  return magnitude | (word >> 63 != 0 ? format.sign_mask() : 0);
}

std::vector<GradientCase> gradient_cases(Type type, std::uint64_t seed) {
  const auto seeded = [=](std::size_t element) { return seeded_gradient(type.format, draw(seed, element)); };
  const auto pair_of_specials = [=](std::size_t element) {
    constexpr std::array<std::uint64_t, 8> specials{0x0000, 0x8000, 0x0001, 0x7bff, 0xfbff, 0x7c00, 0xfc00, 0x7e00};
    return widened(type, specials.at(element < 64 ? element / 8 : element % 8));
  };
  std::vector<GradientCase> cases{
      {whole_planes("4,096 gradients of 1 on one cell", type, {1, 1, 1, 1, 4096, 1, 1}),
       [=](std::size_t /*element*/) { return type.format.one(); }},
      {whole_planes("every pattern as a gradient", type, {1, 64, 32, 32, 1, 32, 32}),
       [=](std::size_t element) { return pattern_of(type, element); }},
      {whole_planes("pairs of special gradients", type, {1, 64, 1, 1, 2, 1, 1}), pair_of_specials},
      {whole_planes("colliding bins", type, {1, 3, 1, 3, 41, 7, 7}), seeded}};
  for (auto& maker : layout_cases(type, seed).makers) cases.push_back({std::move(maker), seeded});
  return cases;
}

}  // namespace halfcheck::verify::roi_pool
