#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <halfcheck/roi_pool.hpp>

#include "verify/tensor/tensor.hpp"

// What ROI pool is asked, and the words for its answer. Of the library, only the plain structs are used.
namespace halfcheck::verify::roi_pool {

/// An element of the output.
struct Bin {
  int roi;
  int channel;
  int row;
  int column;
};

inline Extents extents_of(std::initializer_list<int> extents) { return {extents.begin(), extents.end()}; }
inline Extents input_shape(const RoiPoolShape& shape) {
  return extents_of({shape.images, shape.channels, shape.height, shape.width});
}
inline Extents output_shape(const RoiPoolShape& shape) {
  return extents_of({shape.rois, shape.channels, shape.pooled_height, shape.pooled_width});
}

/// bfloat16 cannot name a cell past 256, so its boxes are floats.
constexpr Type box_type_for(Type type) { return type == BF16::type ? F32::type : type; }

struct Problem {
  std::string name{};
  RoiPoolShape shape{};
  /// The ROIs are cut into this many equal runs, each of which is one launch with its own scale.
  std::vector<double> scales{1};
  Tensor input{};
  Tensor boxes{};

  std::size_t cells() const { return static_cast<std::size_t>(shape.height) * shape.width; }
  std::size_t bins() const { return static_cast<std::size_t>(shape.pooled_height) * shape.pooled_width; }
  std::size_t inputs() const { return cells() * shape.images * shape.channels; }
  std::size_t outputs() const { return bins() * shape.rois * shape.channels; }
  int rois_per_scale() const { return shape.rois / static_cast<int>(scales.size()); }
  double scale_of(int roi) const { return scales[roi / rois_per_scale()]; }
  std::uint64_t box_bits(int roi, int field) const { return boxes.bits(std::size_t{5} * roi + field); }

  std::size_t first_input(int image, int channel) const {
    return (static_cast<std::size_t>(image) * shape.channels + channel) * cells();
  }
  std::size_t first_output(int roi, int channel) const {
    return (static_cast<std::size_t>(roi) * shape.channels + channel) * bins();
  }
  Bin bin_of(std::size_t element) const {
    const auto bin = static_cast<int>(element % bins());
    return {static_cast<int>(element / bins() / shape.channels), static_cast<int>(element / bins() % shape.channels),
            bin / shape.pooled_width, bin % shape.pooled_width};
  }
};

/// The rows or columns from `begin` up to, but not including, `end`.
struct Span {
  int begin = 0;
  int end = 0;

  int size() const { return end > begin ? end - begin : 0; }
  bool holds(std::int64_t index) const { return index >= begin && index < end; }
};

struct Window {
  bool judged = true;  ///< False where the contract is silent on the box.
  int image = 0;
  Span rows{};
  Span columns{};

  bool is_empty() const { return rows.size() == 0 || columns.size() == 0; }
  bool holds(std::int64_t cell, int width) const {
    return !is_empty() && cell >= 0 && rows.holds(cell / width) && columns.holds(cell % width);
  }
};

struct Pooled {
  std::uint64_t bits = 0;
  std::int64_t argmax = -1;
};

}  // namespace halfcheck::verify::roi_pool
