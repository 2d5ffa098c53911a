#include <algorithm>
#include <stdexcept>
#include <string>
#include <vector>

#include <halfcheck/roi_pool.hpp>

#include "arguments.hpp"
#include "window.hpp"

namespace halfcheck {
namespace {

void refuse(const char* problem) {
  if (problem != nullptr) throw std::invalid_argument(std::string("roi_pool: ") + problem);
}

template <int Lanes, class T>
void pool_all(const RoiPoolForward<T>& call) {
  const RoiPoolShape& shape = call.shape;
  const detail::RoiGrid grid(shape, call.boxes, call.spatial_scale, call.contract);
  const auto rule = detail::WindowRule<T>::of(call.contract);
  const int sides = shape.pooled_height + shape.pooled_width;
  std::vector<detail::RoiSpan> spans(sides);
  std::int64_t element = 0;
  for (int roi = 0; roi < shape.rois; ++roi) {
    for (int side = 0; side < sides; ++side) spans[side] = detail::span_of(call, grid, roi, side);
    for (int channel = 0; channel < shape.channels; ++channel) {
      const T* plane = detail::plane_of(call, roi, channel);
      for (int row = 0; row < shape.pooled_height; ++row) {
        for (int column = shape.pooled_height; column < sides; ++column) {
          detail::pool_bin<Lanes>(call, rule, plane, spans[row], spans[column], element++);
        }
      }
    }
  }
}

}  // namespace

template <class T>
void roi_pool_forward(const RoiPoolForward<T>& call) {
  refuse(detail::problem_with(call));
  if (detail::outputs_of(call.shape) == 0) return;
  detail::with_lanes(call.input, call.shape.width, [&](auto lanes) { pool_all<lanes()>(call); });
}

template <class T>
void roi_pool_backward(const RoiPoolBackward<T>& call) {
  refuse(detail::problem_with(call));
  if (detail::inputs_of(call.shape) == 0) return;
  const RoiPoolShape& shape = call.shape;
  const int cells = shape.height * shape.width;
  const int bins = shape.pooled_height * shape.pooled_width;
  std::vector<std::vector<int>> rois_of(shape.images);
  for (int roi = 0; roi < shape.rois; ++roi) {
    const int image = detail::image_of(call.boxes, roi, shape.images);
    if (image >= 0) rois_of[image].push_back(roi);
  }
  std::vector<Accumulation<T>> sums;
  T* plane = call.grad_input;
  for (const std::vector<int>& rois : rois_of) {
    for (int channel = 0; channel < shape.channels; ++channel, plane += cells) {
      sums.assign(cells, 0);
      for (const std::int64_t roi : rois) {
        const std::int64_t first = (roi * shape.channels + channel) * bins;
        for (std::int64_t element = first; element < first + bins; ++element) {
          const std::int32_t cell = call.argmax[element];
          if (cell >= 0 && cell < cells) sums[cell] += widen(call.grad_output[element]);
        }
      }
      std::ranges::transform(sums, plane, detail::rounded_sum<T>);
    }
  }
}

template void roi_pool_forward(const RoiPoolForward<HalfBits>&);
template void roi_pool_forward(const RoiPoolForward<Bfloat16Bits>&);
template void roi_pool_forward(const RoiPoolForward<float>&);
template void roi_pool_forward(const RoiPoolForward<double>&);
template void roi_pool_backward(const RoiPoolBackward<HalfBits>&);
template void roi_pool_backward(const RoiPoolBackward<Bfloat16Bits>&);
template void roi_pool_backward(const RoiPoolBackward<float>&);
template void roi_pool_backward(const RoiPoolBackward<double>&);

}  // namespace halfcheck
