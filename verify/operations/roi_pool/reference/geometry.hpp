#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "verify/operations/roi_pool/reference/model.hpp"
#include "verify/operations/roi_pool/reference/problem.hpp"

// The fast reference for the geometry.
namespace halfcheck::verify::roi_pool {

struct Box {
  int image = -1;  ///< -1 if there is no such image.
  bool judged = true;
  /// Valid, and with corners that 32-bit integers can subtract. Only such boxes go to a kernel that has not opted in.
  bool ordinary = false;
};

/// Fills `spans` with those of a ROI's rows of bins, and then its columns.
Box cut_into_bins(const Problem& problem, const Model& model, int roi, std::span<Span> spans);

/// The window of a single bin.
Window window_of(const Problem& problem, const Model& model, Bin bin);

/// The windows of every ROI of a problem.
class Windows {
 public:
  Windows(const Problem& problem, const Model& model, int threads);

  const Box& box(int roi) const { return boxes_[roi]; }
  std::span<const Span> rows(int roi) const { return {spans_.data() + roi * sides_, rows_}; }
  std::span<const Span> columns(int roi) const { return {spans_.data() + roi * sides_ + rows_, sides_ - rows_}; }
  Window at(Bin bin) const {
    return {box(bin.roi).judged, box(bin.roi).image, rows(bin.roi)[bin.row], columns(bin.roi)[bin.column]};
  }

 private:
  std::size_t rows_;
  std::size_t sides_;
  std::vector<Box> boxes_;
  std::vector<Span> spans_;
};

}  // namespace halfcheck::verify::roi_pool
