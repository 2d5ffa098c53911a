#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <ostream>
#include <vector>

#include <rapidcheck.h>
#include <halfcheck/format.hpp>

// RapidCheck generators, for the four formats of <halfcheck/format.hpp>. Numbers shrink toward positive ones with short
// fractions and exponents near zero, and shapes toward one element.
namespace halfcheck::gen {

/// It prints as value and bits.
struct Number {
  Format format{};
  std::uint64_t bits = 0;

  double value() const;
};

struct Tensor {
  std::vector<std::size_t> shape{};
  std::vector<Number> elements{};  ///< In row order.
};

/// (image, x1, y1, x2, y2)
using Box = std::array<double, 5>;

std::ostream& operator<<(std::ostream& stream, const Number& number);
std::ostream& operator<<(std::ostream& stream, const Tensor& tensor);

rc::Gen<Number> of_class(Format format, PatternClass pattern_class);
rc::Gen<Number> finite(Format format);
/// Of any class, each of which is common.
rc::Gen<Number> any(Format format);
/// The first or last number of a binade, a zero, an infinity, or a neighbour of one of those.
rc::Gen<Number> boundary(Format format);
/// A float or a double at a midpoint of a 16-bit format, or up to two of its own ULPs away.
rc::Gen<Number> near_tie(Format wide, Format narrow);

/// Each extent is from 1 to that of `largest`.
rc::Gen<Tensor> tensor(std::vector<std::size_t> largest, rc::Gen<Number> element);
/// In quarters of a cell, up to two cells outside the plane. One in eight may be inverted.
rc::Gen<Box> box(int images, int height, int width);

}  // namespace halfcheck::gen
