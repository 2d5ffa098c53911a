#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

#include <halfcheck/format.hpp>
#include <halfcheck/roi_pool.hpp>

// From a box to the cells of its bins. Every step is exact in double or is rounded here, on the bits, so neither
// the compiler's contraction nor the host's rounding mode can move an edge. Only `float64`
// geometry is the processor's own arithmetic, and follows that mode.
namespace halfcheck::detail {

/// The rows or columns from `begin` up to, but not including, `end`.
struct alignas(8) RoiSpan {
  int begin;
  int end;
};

template <class To, class From>
HALFCHECK_HOST_DEVICE To same_bits(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

/// `value` rounded to nearest even in half or float, and held in a double.
HALFCHECK_HOST_DEVICE inline double rounded_to(RoiGeometry geometry, double value) {
  constexpr Format wide = binary64;
  constexpr Format half = binary16;
  constexpr Format single = binary32;
  const Format narrow = geometry == RoiGeometry::half ? half : single;
  const auto bits = same_bits<std::uint64_t>(value);
  if (geometry == RoiGeometry::exact || geometry == RoiGeometry::float64 || !wide.is_finite(bits)) return value;

  const auto exponent_of = [&](std::uint64_t magnitude) {
    return static_cast<int>(magnitude >> wide.fraction_bits) - wide.bias();
  };
  std::uint64_t magnitude = bits & wide.magnitude_mask();
  const int below_normal = narrow.min_exponent() - exponent_of(magnitude);
  const int dropped = wide.fraction_bits - narrow.fraction_bits + (below_normal > 0 ? below_normal : 0);
  if (dropped > wide.fraction_bits) {
    // Less than the smallest subnormal: only what exceeds half of it rounds up.
    const bool up = dropped == wide.fraction_bits + 1 && (magnitude & wide.fraction_mask()) != 0;
    magnitude = up ? (magnitude | wide.fraction_mask()) + 1 : 0;
  } else {
    const std::uint64_t unit = std::uint64_t{1} << dropped;
    const std::uint64_t odd = ((magnitude | wide.min_normal()) >> dropped) & 1;
    magnitude = (magnitude + unit / 2 - 1 + odd) & ~(unit - 1);
  }
  if (exponent_of(magnitude) > narrow.bias()) magnitude = wide.infinity();
  return same_bits<double>(magnitude | (bits & wide.sign_mask()));
}

/// a * b rounded to odd, which any later rounding to fewer bits treats as it would the exact product.
HALFCHECK_HOST_DEVICE inline double product_to_odd(double a, double b) {
  const double product = a * b;
  const double error = fma(a, b, -product);
  const auto bits = same_bits<std::uint64_t>(product);
  if (!(fabs(error) > 0) || (bits & 1) != 0) return product;
  return same_bits<double>((error > 0) == (product > 0) ? bits + 1 : bits - 1);
}

/// The bins of one call.
class RoiGrid {
 public:
  RoiGrid(const RoiPoolShape& shape, RoiBoxes boxes, double scale, const RoiPoolContract& contract)
      : shape_(shape),
        boxes_(boxes),
        geometry_(contract.geometry),
        edges_(contract.edges.value_or(geometry_)),
        scale_(rounded_to(geometry_, contract.scale_via_float ? rounded_to(RoiGeometry::float32, scale) : scale)) {}

  /// Spans are numbered rows first: `side` is a bin's row, or pooled_height plus its column.
  HALFCHECK_HOST_DEVICE RoiSpan span(int roi, int side) const {
    const bool is_row = side < shape_.pooled_height;
    const int bin = is_row ? side : side - shape_.pooled_height;
    const int bins = is_row ? shape_.pooled_height : shape_.pooled_width;
    const int cells = is_row ? shape_.height : shape_.width;
    const double start = corner(boxes_.at(roi, is_row ? 2 : 1));
    const double end = corner(boxes_.at(roi, is_row ? 4 : 3));
    if (!(fabs(start) <= farthest && fabs(end) <= farthest)) return {0, 0};

    const double length = end > start ? end - start + 1 : 1;
    const auto clipped = [&](double edge) {
      return start + edge < 0 ? 0 : (start + edge > cells ? cells : static_cast<int>(start + edge));
    };
    if (edges_ == RoiGeometry::exact) {
      const auto whole = static_cast<std::uint64_t>(length);
      const std::uint64_t first = bin * whole / bins;
      const std::uint64_t last = ((bin + 1) * whole + bins - 1) / bins;
      return {clipped(static_cast<double>(first)), clipped(static_cast<double>(last))};
    }
    // A double has over twice the bits of a float, so rounding its quotient again is the same as rounding once.
    const double step = rounded(rounded(length) / rounded(bins));
    const auto edge = [&](int index) { return rounded(rounded(index) * step); };
    if (!(edge(bins) < HUGE_VAL)) return {0, 0};
    return {clipped(floor(edge(bin))), clipped(ceil(edge(bin + 1)))};
  }

 private:
  static constexpr double farthest = 0x1p40;  // times 2^21 sides and bins, still within 64 bits

  HALFCHECK_HOST_DEVICE double rounded(double value) const { return rounded_to(edges_, value); }
  HALFCHECK_HOST_DEVICE double corner(double coordinate) const {
    return round(geometry_ == RoiGeometry::float64 ? coordinate * scale_
                                                   : rounded_to(geometry_, product_to_odd(coordinate, scale_)));
  }

  RoiPoolShape shape_;
  RoiBoxes boxes_;
  RoiGeometry geometry_;
  RoiGeometry edges_;
  double scale_;
};

/// The image of a box, with any fraction cut off, or -1 if there is no such image.
HALFCHECK_HOST_DEVICE inline int image_of(RoiBoxes boxes, int roi, int images) {
  const double image = boxes.at(roi, 0);
  return images > 0 && image > -1 && image < images ? static_cast<int>(image) : -1;
}

}  // namespace halfcheck::detail
