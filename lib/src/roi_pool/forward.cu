#include <halfcheck/roi_pool.hpp>

#if HALFCHECK_WITH_CUDA
#include <algorithm>

#include "arguments.hpp"
#include "device.hpp"
#include "window.hpp"

namespace halfcheck::cuda {
namespace {

using detail::RoiGrid;
using detail::RoiSpan;
using detail::warp;
using detail::WindowRule;

constexpr int few_threads = 256;
constexpr int most_threads = 1024;
constexpr int most_spans = 2048;
constexpr int most_rois = 256;
constexpr int most_bins = 16000;  ///< Divisor must stay exact through all the passes.
constexpr int most_passes = 8;

/// What one block pools. Many ROIs over few planes: the windows overlap, so most reads then come from L1.
struct Share {
  int rois;
  int channels;
  int passes;  ///< It takes so many groups of channels in turn, with the same spans.
  int roi_groups;

  /// A block that fills a multiprocessor has its L1 to itself. Small blocks hide each other's start instead.
  int threads() const { return rois >= 32 ? most_threads : few_threads; }
};

__host__ __device__ constexpr std::int64_t groups_of(std::int64_t count, std::int64_t size) {
  return (count + size - 1) / size;
}

Share share_of(const RoiPoolShape& shape, std::int64_t outputs) {
  constexpr int blocks_to_fill_a_gpu = 1024;
  const int bins = shape.pooled_height * shape.pooled_width;
  const auto wanted =
      static_cast<int>(std::clamp<std::int64_t>(outputs / blocks_to_fill_a_gpu, few_threads, most_bins));
  // With two channels, fewer warps straddle two ROIs of different sizes.
  const int channels = std::min(shape.channels, bins <= most_bins / 2 ? 2 : 1);
  const int room = std::min({shape.rois, most_rois, most_spans / (shape.pooled_height + shape.pooled_width)});
  const int rois = std::clamp(wanted / (bins * channels), 1, room);
  return {rois, std::clamp(wanted / (bins * rois), channels, shape.channels), 1,
          static_cast<int>(groups_of(shape.rois, rois))};
}

std::int64_t blocks_of(const Share& share, int channels) {
  return share.roi_groups * groups_of(channels, std::int64_t{share.channels} * share.passes);
}

/// A block that fills a multiprocessor takes about an eighth of a pass to start and end, which nothing hides. More
/// passes save that, but may leave multiprocessors idle in the last wave.
Share with_best_passes(Share share, int channels) {
  if (share.threads() != most_threads) return share;
  const int multiprocessors = std::max(detail::device_attribute(cudaDevAttrMultiProcessorCount), 1);
  const auto time = [&](const Share& tried) {
    return groups_of(blocks_of(tried, channels), multiprocessors) * (8 * tried.passes + 1);
  };
  for (Share tried = share; tried.passes <= most_passes; ++tried.passes) {
    if (time(tried) < time(share)) share = tried;
  }
  return share;
}

/// Divides by multiplying, which is exact while the dividend times the divisor is below 2^31.
class Divisor {
 public:
  __device__ explicit Divisor(unsigned divisor) : divisor_(divisor), inverse_(0x7fffffffU / divisor + 1) {}
  __device__ unsigned quotient(unsigned dividend) const { return __umulhi(2 * dividend, inverse_); }
  __device__ unsigned remainder(unsigned dividend) const { return dividend - quotient(dividend) * divisor_; }

 private:
  unsigned divisor_;
  unsigned inverse_;
};

static_assert((std::int64_t{most_passes} * most_bins + warp) * most_bins < INT32_MAX);

/// The block works out the spans of its ROIs once. Its warps then take 32 bins at a time, as they come free, because
/// one ROI may be thousands of times as large as the next.
template <int Lanes, class T>
__global__ void __launch_bounds__(most_threads)
    pool_shares(RoiPoolForward<T> call, RoiGrid grid, WindowRule<T> rule, Share share) {
  // NOLINTBEGIN(modernize-avoid-c-arrays): shared memory
  __shared__ RoiSpan spans[most_spans];
  __shared__ const T* planes[most_rois];
  __shared__ std::int64_t first_outputs[most_rois];
  // NOLINTEND(modernize-avoid-c-arrays)
  __shared__ int taken;
  const RoiPoolShape& shape = call.shape;
  const auto thread = static_cast<int>(threadIdx.x);
  const auto threads = static_cast<int>(blockDim.x);
  const auto first_roi = static_cast<int>(blockIdx.x % share.roi_groups) * share.rois;
  const auto first_channel = static_cast<int>(blockIdx.x / share.roi_groups) * share.channels * share.passes;
  const int rois = min(share.rois, shape.rois - first_roi);
  const int sides = shape.pooled_height + shape.pooled_width;
  for (int i = thread; i < rois * sides; i += threads)
    spans[i] = detail::span_of(call, grid, first_roi + i / sides, i % sides);
  if (thread < rois) {
    planes[thread] = detail::plane_of(call, first_roi + thread, first_channel);
    first_outputs[thread] = (std::int64_t{first_roi + thread} * shape.channels + first_channel) *
                            (shape.pooled_height * shape.pooled_width);
  }
  if (thread == 0) taken = threads;
  __syncthreads();

  const unsigned columns = shape.pooled_width;
  const unsigned bins = shape.pooled_height * columns;
  const unsigned per_roi = bins * share.channels;
  const unsigned channels = min(share.channels * share.passes, shape.channels - first_channel);
  const unsigned end = static_cast<unsigned>(groups_of(channels, share.channels)) * rois * per_roi;
  const unsigned cells = shape.height * shape.width;
  const unsigned lane = thread % warp;
  const Divisor by_pass(rois * per_roi);
  const Divisor by_roi(per_roi);
  const Divisor by_bins(bins);
  const Divisor by_columns(columns);
  for (unsigned first = thread - lane; first < end;) {
    const unsigned in_pass = by_pass.remainder(first + lane);
    const unsigned roi = by_roi.quotient(in_pass);
    const unsigned element = by_pass.quotient(first + lane) * per_roi + by_roi.remainder(in_pass);
    if (const unsigned channel = by_bins.quotient(element); channel < channels) {
      const unsigned bin = by_bins.remainder(element);
      const RoiSpan* own = spans + roi * sides;
      const T* plane = planes[roi] + std::size_t{channel} * cells;
      detail::pool_bin<Lanes>(call, rule, plane, own[by_columns.quotient(bin)],
                              own[shape.pooled_height + by_columns.remainder(bin)], first_outputs[roi] + element);
    }
    if (lane == 0) first = atomicAdd(&taken, warp);
    first = __shfl_sync(~0U, first, 0);
  }
}

/// For a ROI with too many bins for one block.
template <class T>
__global__ void __launch_bounds__(few_threads)
    pool_singly(RoiPoolForward<T> call, RoiGrid grid, WindowRule<T> rule, std::int64_t outputs) {
  const RoiPoolShape& shape = call.shape;
  const std::int64_t element = std::int64_t{blockIdx.x} * few_threads + threadIdx.x;
  if (element >= outputs) return;
  const int bins = shape.pooled_height * shape.pooled_width;
  const auto bin = static_cast<int>(element % bins);
  const auto channel = static_cast<int>(element / bins % shape.channels);
  const auto roi = static_cast<int>(element / bins / shape.channels);
  detail::pool_bin<1>(call, rule, detail::plane_of(call, roi, channel),
                      detail::span_of(call, grid, roi, bin / shape.pooled_width),
                      grid.span(roi, shape.pooled_height + bin % shape.pooled_width), element);
}

}  // namespace

template <class T>
cudaError_t roi_pool_forward(const RoiPoolForward<T>& call, cudaStream_t stream) {
  if (detail::problem_with(call) != nullptr) return cudaErrorInvalidValue;
  const std::int64_t outputs = detail::outputs_of(call.shape);
  if (outputs == 0) return cudaSuccess;
  const RoiPoolShape& shape = call.shape;
  const RoiGrid grid(shape, call.boxes, call.spatial_scale, call.contract);
  const auto rule = WindowRule<T>::of(call.contract);
  if (shape.pooled_height + shape.pooled_width > most_spans || shape.pooled_height * shape.pooled_width > most_bins) {
    const auto blocks = static_cast<unsigned>(groups_of(outputs, few_threads));
    pool_singly<<<blocks, few_threads, 0, stream>>>(call, grid, rule, outputs);
    return cudaGetLastError();
  }
  const Share share = with_best_passes(share_of(shape, outputs), shape.channels);
  const auto blocks = static_cast<unsigned>(blocks_of(share, shape.channels));
  const auto kernel =
      detail::with_lanes(call.input, shape.width, [](auto lanes) { return &pool_shares<decltype(lanes)::value, T>; });
  kernel<<<blocks, share.threads(), 0, stream>>>(call, grid, rule, share);
  return cudaGetLastError();
}

template cudaError_t roi_pool_forward(const RoiPoolForward<HalfBits>&, cudaStream_t);
template cudaError_t roi_pool_forward(const RoiPoolForward<Bfloat16Bits>&, cudaStream_t);
template cudaError_t roi_pool_forward(const RoiPoolForward<float>&, cudaStream_t);
template cudaError_t roi_pool_forward(const RoiPoolForward<double>&, cudaStream_t);

}  // namespace halfcheck::cuda
#endif
