#include "verify/operations/quantize/cases.hpp"

#include "verify/numbers/seeded.hpp"
#include "verify/operations/quantize/reference.hpp"
#include "verify/tensor/values.hpp"

namespace halfcheck::verify::quantize {
namespace {

constexpr std::uint64_t patterns = 1 << 16;

/// A magnitude up to `top`.
std::uint64_t magnitude_under(const Scheme& scheme, Format format, std::uint64_t top, double scale, Draws& draws) {
  const Format element = scheme.element.format;
  if (draws.below(2) == 0) {
    const double below = to_double(element, draws.below(element.max_finite() + 1));
    const std::uint64_t tie = nearest_bits(format, (below + spacing_at(element, below) / 2) * scale);
    const std::uint64_t near = tie + std::array<std::uint64_t, 4>{0, 0, 1, UINT64_MAX}.at(draws.below(4));
    if (near <= top) return near;
  }
  const std::uint64_t binades = draws.below(2) == 0 ? 2 : element.max_exponent() - element.min_exponent() + 6;
  return top - draws.below(std::min(top, binades * format.min_normal()) + 1);
}

/// The `n`th of 2^16. Floats are bfloat16s, and in turn those just beside them.
std::uint64_t pattern_number(Type type, std::uint64_t n) {
  if (type.bits == 16) return n;
  return n << 16 | (n >> 15 == 0 ? 0 : std::array{1U, 0xffffU, 0x8000U}.at(draw(1, n) % 3));
}

}  // namespace

Tensor blocks_under(const Scheme& scheme, const TensorSpec& spec, std::span<const std::uint64_t> maxima,
                    std::uint64_t seed, std::size_t first) {
  Tensor tensor(spec);
  const Format format = spec.type.format;
  const std::size_t columns = spec.shape.back();
  const std::size_t rows = spec.size() / columns;
  const TensorSpec blocks = scheme.scales_for(spec.shape);
  Draws draws(seed);
  for (std::size_t block = 0; block < blocks.size(); ++block) {
    const std::size_t top_row = block / blocks.shape[1] * scheme.block_rows;
    const std::size_t left = block % blocks.shape[1] * scheme.block_columns;
    const std::size_t width = std::min(scheme.block_columns, columns - left);
    const std::size_t height = std::min(scheme.block_rows, rows - top_row);
    const std::size_t size = height * width;
    const std::uint64_t maximum = maxima[block % maxima.size()];
    const std::uint64_t top = format.is_finite(maximum) ? maximum & format.magnitude_mask() : format.one() + 1;
    const double scale =
        top == 0 ? 1 : right_scales(scheme, to_double(format, top), fast_quotient).low * scheme.global_scale;
    // The maximum walks the diagonals back from the end, so it meets every row and column early. It stands alone, and
    // in every other round by a binade, so that even a power of two shows whether it was seen.
    const std::size_t number = first + block;
    const std::size_t chosen = size - 1 - (number / width + number % width) % height * width - number % width;
    const std::uint64_t ceiling =
        nearest_bits(format, to_double(format, top) * (number / size % 2 == 0 ? 63.0 / 64 : 0.5));
    for (std::size_t i = 0; i < size; ++i) {
      const std::uint64_t other =
          format.with_sign(draws.below(2) == 0, magnitude_under(scheme, format, ceiling, scale, draws));
      tensor.set_bits((top_row + i / width) * columns + left + i % width, i == chosen ? maximum : other);
    }
  }
  return tensor;
}

Tensor ordinary_input(const TensorSpec& spec, std::uint64_t seed) {
  Tensor tensor(spec);
  for (std::size_t i = 0; i < tensor.size(); ++i) {
    // The last element is the largest, so that a maximum which stops short shows.
    const double value =
        i + 1 == tensor.size() ? -200 : std::ldexp(noise(draw(seed, i)), static_cast<int>(draw(~seed, i / 16) % 6));
    tensor.set_bits(i, nearest_bits(spec.type.format, value));
  }
  return tensor;
}

ValueCases::ValueCases(const Scheme& scheme, Type type, Level level, const std::vector<Extents>& given) {
  if (given.empty()) add(scheme, type, level, {});
  for (const Extents& shape : given) add(scheme, type, level, shape);
}

void ValueCases::add(const Scheme& scheme, Type type, Level level, const Extents& shape) {
  const auto extent = [](std::size_t block, std::size_t if_whole, std::size_t blocks) {
    return block == Scheme::whole ? if_whole : block * blocks;
  };
  const std::size_t height = extent(scheme.block_rows, 2, 1);
  const std::size_t columns = extent(scheme.block_columns, 32, 4);
  const std::size_t across = scheme.scales_for({height, columns}).size();
  // A kernel with one scale needs a launch for each maximum.
  const std::size_t rows =
      extent(scheme.block_rows, 2, std::clamp<std::size_t>((1 << 21) / height / columns, 1, patterns / across));
  const Extents full = shape.empty() ? Extents{rows, columns} : shape;
  const std::size_t per_case = scheme.scales_for(full).size();
  const std::size_t launches =
      std::clamp<std::size_t>((level == Level::quick ? 1 << 22 : 1 << 25) / TensorSpec(type, full).size(), 1,
                              level == Level::quick ? 256 : patterns);
  const std::size_t count = std::min(patterns, launches * per_case);
  has_every_pattern = has_every_pattern && count == patterns && type.bits == 16 && !scheme.is_finite;

  const Format format = type.format;
  std::vector<std::uint64_t> finite;
  std::vector<std::uint64_t> others{format.infinity(), format.sign_mask() | format.infinity(), format.canonical_nan()};
  if (count < patterns) finite = {format.one(), format.max_finite(), format.min_normal(), 1};
  for (std::uint64_t n = 0; n < count; ++n) {
    const std::uint64_t bits = pattern_number(type, count == patterns ? n : n * 40503 % patterns);
    if ((bits & format.magnitude_mask()) != 0) (format.is_finite(bits) ? finite : others).push_back(bits);
  }
  if (scheme.is_finite) others.clear();
  const std::size_t block = std::min(scheme.block_rows, full[0]) * std::min(scheme.block_columns, full[1]);
  if (block > positions) {
    positions = block;
    positions_tried = std::min(block, finite.size());
  }
  for (const std::vector<std::uint64_t>& maxima : {finite, {0, format.sign_mask()}, others}) {
    for (std::size_t first = 0; first < maxima.size(); first += per_case) {
      const auto own = std::span(maxima).subspan(first, std::min(per_case, maxima.size() - first));
      const std::size_t needed = (own.size() + across - 1) / across * height;
      cases.push_back({shape.empty() ? Extents{needed, columns} : shape, {own.begin(), own.end()}, first});
    }
  }
}

}  // namespace halfcheck::verify::quantize
