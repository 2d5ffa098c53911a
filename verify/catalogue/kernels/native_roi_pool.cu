#include <algorithm>

#include <halfcheck/detail/roi_geometry.hpp>

#include "verify/catalogue/kernels/native_roi_pool.hpp"
#include "verify/run/device/toolkit.hpp"

namespace halfcheck::verify::roi_pool {

#if HALFCHECK_WITH_CUDA_HEADERS
namespace {

/// One bin of one ROI, in every `step`-th channel from `channel` on.
HALFCHECK_HOST_DEVICE void pool_natively(const ForwardCall& call, const detail::RoiGrid& grid, RoiBoxes boxes,
                                         int roi_and_bin, int channel, int step) {
  const RoiPoolShape& shape = call.shape;
  const int bins = shape.pooled_height * shape.pooled_width;
  const int roi = roi_and_bin / bins;
  const int bin = roi_and_bin % bins;
  const std::int64_t image = detail::image_of(boxes, roi, shape.images);
  const detail::RoiSpan rows = image < 0 ? detail::RoiSpan{0, 0} : grid.span(roi, bin / shape.pooled_width);
  const detail::RoiSpan columns = grid.span(roi, shape.pooled_height + bin % shape.pooled_width);
  __half_raw start;
  start.x = rows.begin < rows.end && columns.begin < columns.end ? 0xfc00 : 0;
  for (; channel < shape.channels; channel += step) {
    const std::int64_t plane = (image * shape.channels + channel) * shape.height * shape.width;
    __half best(start);
    int argmax = -1;
    for (int row = rows.begin; row < rows.end; ++row) {
      for (int cell = row * shape.width + columns.begin; cell < row * shape.width + columns.end; ++cell) {
        const __half value = static_cast<const __half*>(call.input)[plane + cell];
        if (__hgt(value, best)) {
          best = value;
          argmax = cell;
        }
      }
    }
    const std::int64_t element = (std::int64_t{roi} * shape.channels + channel) * bins + bin;
    static_cast<__half*>(call.output)[element] = best;
    call.argmax[element] = argmax;
  }
}

#if HALFCHECK_WITH_CUDA
__global__ void pool_all_natively(ForwardCall call, detail::RoiGrid grid, RoiBoxes boxes, unsigned count) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index >= count) return;
  pool_natively(call, grid, boxes, static_cast<int>(index), static_cast<int>(blockIdx.y), static_cast<int>(gridDim.y));
}
#endif

void forward(Target target, const ForwardCall& call) {
  const RoiBoxes boxes = boxes_of(call.box_type, call.boxes);
  const detail::RoiGrid grid(call.shape, boxes, call.scale, {});
  const int count = call.shape.rois * call.shape.pooled_height * call.shape.pooled_width;
  if (target == Target::cpu) {
    for (int index = 0; index < count; ++index) pool_natively(call, grid, boxes, index, 0, 1);
  } else {
#if HALFCHECK_WITH_CUDA
    constexpr int threads = 256;
    const dim3 blocks((count + threads - 1) / threads, std::min(call.shape.channels, 128));
    pool_all_natively<<<blocks, threads, 0, cudaStreamPerThread>>>(call, grid, boxes, count);
#endif
  }
}

}  // namespace

Kernel native_half_kernel(Target target) {
  return {.target = target, .forward = [target](const ForwardCall& call) { forward(target, call); }};
}
#else
Kernel native_half_kernel(Target target) {
  return {.target = target, .unavailable = "halfcheck was built without the CUDA Toolkit"};
}
#endif

}  // namespace halfcheck::verify::roi_pool
