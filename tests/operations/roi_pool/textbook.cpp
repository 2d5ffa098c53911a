#include "tests/operations/roi_pool/textbook.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>
#include <vector>

namespace halfcheck::tests {
namespace {

using verify::roi_pool::BackwardCall;
using verify::roi_pool::ForwardCall;
using verify::roi_pool::Span;
using enum RoiFault;

float in_half(double value) { return widen(narrow(static_cast<float>(value))); }

/// The type in which the geometry is done, for the faults that have one.
double rounded(RoiFault fault, double value) {
  if (fault == geometry_in_half) return in_half(value);
  return fault == geometry_in_float ? static_cast<float>(value) : value;
}

std::int64_t corner(RoiFault fault, HalfBits coordinate, double scale) {
  // A long double holds the product of a half and a double.
  long double scaled = static_cast<long double>(widen(coordinate)) * scale;
  if (!(std::abs(scaled) < 0x1p29)) throw std::logic_error("a kernel that did not opt in was given a wild corner");
  if (fault == geometry_in_half || fault == geometry_in_float || fault == geometry_in_double) {
    scaled = rounded(fault, widen(coordinate) * rounded(fault, scale));
  }
  return static_cast<std::int64_t>(fault == truncates_corners ? scaled : std::round(scaled));
}

Span bin_span(RoiFault fault, std::int64_t start, std::int64_t end, int bin, int bins, int cells) {
  const std::int64_t length = std::max<std::int64_t>(end - start + (fault == excludes_end ? 0 : 1), 1);
  const std::int64_t floor = bin * length / bins;
  const std::int64_t ceiling = ((bin + 1) * length + bins - 1) / bins;
  auto first = static_cast<double>(floor);
  auto last = static_cast<double>(ceiling);
  if (fault == geometry_in_half || fault == geometry_in_float || fault == geometry_in_double) {
    const double step = rounded(fault, rounded(fault, static_cast<double>(length)) / rounded(fault, bins));
    if (!std::isfinite(rounded(fault, rounded(fault, bins) * step))) return {};
    first = std::floor(rounded(fault, rounded(fault, bin) * step));
    last = std::ceil(rounded(fault, rounded(fault, bin + 1) * step));
  }
  const auto clipped = [&](double edge) {
    return static_cast<int>(std::clamp<double>(static_cast<double>(start) + edge, 0, cells));
  };
  return {clipped(first), clipped(last)};
}

bool beats(RoiFault fault, float value, float best) {
  if (fault == nan_propagates && std::isnan(value)) return !std::isnan(best);
  if (fault == orders_zeros && value == 0 && best == 0) return std::signbit(best) && !std::signbit(value);
  return fault == last_wins ? value >= best : value > best;
}

std::pair<float, int> maximum(RoiFault fault, const RoiPoolShape& shape, const HalfBits* plane, Span rows,
                              Span columns) {
  if (rows.size() == 0 || columns.size() == 0) return {0, -1};
  float best = fault == starts_from_zero ? 0 : (fault == starts_from_lowest ? -65504 : -HUGE_VALF);
  int argmax = -1;
  for (int row = rows.begin; row < rows.end; ++row) {
    for (int cell = row * shape.width + columns.begin; cell < row * shape.width + columns.end; ++cell) {
      if (fault == drops_last_cell && cell == shape.height * shape.width - 1) continue;
      float value = widen(plane[cell]);
      if (fault == flushes_subnormals && std::abs(value) < 0x1p-14) value = std::copysign(0.0F, value);
      if (!beats(fault, value, best)) continue;
      best = value;
      argmax = cell;
    }
  }
  if (fault == index_in_half) argmax = argmax < 65520 ? static_cast<int>(in_half(argmax)) : INT32_MAX;
  return {best, argmax};
}

std::size_t image_of(const RoiPoolShape& shape, const HalfBits* box) {
  const float image = widen(box[0]);
  if (image > -1 && image < static_cast<float>(shape.images)) return static_cast<std::size_t>(image);
  throw std::logic_error("a kernel that did not opt in was given an image out of range");
}

void forward(RoiFault fault, const ForwardCall& call) {
  const RoiPoolShape& shape = call.shape;
  auto* output = static_cast<HalfBits*>(call.output);
  const int bins = shape.pooled_height * shape.pooled_width;
  const int count = shape.rois * shape.channels * bins;
  std::vector<std::pair<Span, Span>> windows(bins);
  for (int roi = 0, element = 0; roi < shape.rois; ++roi) {
    const HalfBits* box = static_cast<const HalfBits*>(call.boxes) + 5 * roi;
    const std::size_t image = fault == ignores_image ? 0 : image_of(shape, box);
    const std::int64_t left = corner(fault, box[1], call.scale);
    const std::int64_t top = corner(fault, box[2], call.scale);
    const std::int64_t right = corner(fault, box[3], call.scale);
    const std::int64_t bottom = corner(fault, box[4], call.scale);
    for (int bin = 0; bin < bins; ++bin) {
      windows[bin] = {bin_span(fault, top, bottom, bin / shape.pooled_width, shape.pooled_height, shape.height),
                      bin_span(fault, left, right, bin % shape.pooled_width, shape.pooled_width, shape.width)};
    }
    for (int channel = 0; channel < shape.channels; ++channel) {
      const HalfBits* plane =
          static_cast<const HalfBits*>(call.input) + (image * shape.channels + channel) * shape.height * shape.width;
      for (const auto& [rows, columns] : windows) {
        const auto [value, argmax] = maximum(fault, shape, plane, rows, columns);
        if (fault != skips_empty_bins || rows.size() * columns.size() != 0) output[element] = narrow(value);
        call.argmax[element++] = argmax;
      }
    }
  }
  if (fault == packed_store && count % 2 == 1) output[count] = {};
}

void backward(RoiFault fault, const BackwardCall& call) {
  const RoiPoolShape& shape = call.shape;
  auto* result = static_cast<HalfBits*>(call.grad_input);
  const int bins = shape.pooled_height * shape.pooled_width;
  const int count = shape.rois * shape.channels * bins;
  const int cells = shape.height * shape.width;
  std::vector<float> sums(static_cast<std::size_t>(shape.images) * shape.channels * cells);
  std::vector<bool> touched(sums.size());
  for (int step = 0; step < count; ++step) {
    const int element = fault == sums_backwards ? count - 1 - step : step;
    if (call.argmax[element] < 0) continue;
    const HalfBits* box = static_cast<const HalfBits*>(call.boxes) + 5 * (element / bins / shape.channels);
    const std::size_t image = fault == ignores_image ? 0 : image_of(shape, box);
    const std::size_t cell = (image * shape.channels + element / bins % shape.channels) * cells + call.argmax[element];
    const float gradient = widen(static_cast<const HalfBits*>(call.grad_output)[element]);
    sums[cell] = fault == stores_gradients ? gradient : sums[cell] + gradient;
    if (fault == sums_in_half) sums[cell] = in_half(sums[cell]);
    touched[cell] = true;
  }
  for (std::size_t cell = 0; cell < sums.size(); ++cell) {
    if (fault != never_clears || touched[cell]) result[cell] = narrow(sums[cell]);
  }
  if (fault == packed_atomic && sums.size() % 2 == 1) result[sums.size()] = narrow(0);
}

}  // namespace

verify::roi_pool::Kernel textbook_roi_pool(RoiFault fault) {
  return {.forward = [fault](const ForwardCall& call) { forward(fault, call); },
          .backward = [fault](const BackwardCall& call) { backward(fault, call); }};
}

}  // namespace halfcheck::tests
