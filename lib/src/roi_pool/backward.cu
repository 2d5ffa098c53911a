// One warp owns a tile of a plane, and walks through that plane's gradients in the order of the output. No other
// warp writes to the tile, so there are no atomics to queue on, and the sums are those of the host.
#include <halfcheck/roi_pool.hpp>

#if HALFCHECK_WITH_CUDA
#include <algorithm>

#include "arguments.hpp"
#include "window.hpp"

namespace halfcheck::cuda {
namespace {

using detail::warp;

constexpr unsigned all_lanes = ~0U;
constexpr int tile_bytes = 16384;
constexpr int loads_in_flight = 8;

struct Tile {
  int image;
  int channel;
  unsigned first_cell;
  unsigned cells;
};

/// Adds each lane's gradient to its cell, lowest lane first. A lane without one has `cell` -1.
template <class A>
__device__ void add_in_lane_order(A* sums, int cell, A gradient) {
  const unsigned active = __ballot_sync(all_lanes, cell >= 0);
  const unsigned peers = __match_any_sync(all_lanes, cell);
  const bool leads = cell >= 0 && __ffs(static_cast<int>(peers)) - 1 == static_cast<int>(threadIdx.x);
  A sum = leads ? sums[cell] + gradient : 0;
  const unsigned followers = active & ~__ballot_sync(all_lanes, leads);
  if (__popc(followers) > 4) {
    // Unrolled, the shuffles overlap, so 32 gradients on one cell cost little more than 32 additions.
#pragma unroll
    for (int lane = 1; lane < warp; ++lane) {
      const A other = __shfl_sync(all_lanes, gradient, lane);
      if ((((peers & followers) >> lane) & 1) != 0) sum += other;
    }
  } else {
    for (unsigned left = followers; left != 0; left &= left - 1) {
      const int lane = __ffs(static_cast<int>(left)) - 1;
      const A other = __shfl_sync(all_lanes, gradient, lane);
      if (((peers >> lane) & 1) != 0) sum += other;
    }
  }
  if (leads) sums[cell] = sum;
  __syncwarp();
}

/// Few of a plane's gradients fall in any one tile, so they wait in a ring until there is one for every lane.
template <class A>
class Queue {
 public:
  struct Entry {
    int cell;
    A gradient;
  };
  static constexpr unsigned capacity = 2 * warp;

  __device__ Queue(Entry* ring, A* sums) : ring_(ring), sums_(sums) {}

  /// The whole warp calls these together.
  __device__ void push(bool wanted, Entry entry) {
    const unsigned lanes = __ballot_sync(all_lanes, wanted ? 1 : 0);
    if (wanted) ring_[(head_ + size_ + __popc(lanes & ((1U << threadIdx.x) - 1))) % capacity] = entry;
    size_ += __popc(lanes);
    if (size_ >= warp) drain();
  }

  /// Adds the oldest 32 entries to their cells, or all if there are fewer.
  __device__ void drain() {
    __syncwarp();
    const Entry entry = threadIdx.x < size_ ? ring_[(head_ + threadIdx.x) % capacity] : Entry{-1, 0};
    add_in_lane_order(sums_, entry.cell, entry.gradient);
    head_ += warp;
    size_ -= min(size_, warp);
  }

 private:
  Entry* ring_;
  A* sums_;
  unsigned head_ = 0;
  unsigned size_ = 0;
};

/// Queues the gradients of up to 32 ROIs. Bit k of `chosen` says whether ROI `first_roi + k` is in the tile's image.
template <class T>
__device__ void queue_rois(const RoiPoolBackward<T>& call, Tile tile, std::int64_t first_roi, unsigned chosen,
                           Queue<Accumulation<T>>& queue) {
  const unsigned bins = call.shape.pooled_height * call.shape.pooled_width;
  const unsigned end = (warp - __clz(static_cast<int>(chosen))) * bins;
  for (unsigned first = (__ffs(static_cast<int>(chosen)) - 1) * bins; first < end; first += loads_in_flight * warp) {
    // NOLINTBEGIN(modernize-avoid-c-arrays): registers
    unsigned cells[loads_in_flight];
    T gradients[loads_in_flight];
    // NOLINTEND(modernize-avoid-c-arrays)
#pragma unroll
    for (int k = 0; k < loads_in_flight; ++k) {
      const unsigned entry = first + k * warp + threadIdx.x;
      const bool wanted = entry < end && ((chosen >> (entry / bins)) & 1) != 0;
      const std::int64_t element =
          ((first_roi + entry / bins) * call.shape.channels + tile.channel) * bins + entry % bins;
      cells[k] = wanted ? static_cast<unsigned>(call.argmax[element]) : ~0U;
      gradients[k] = wanted ? call.grad_output[element] : T{};
    }
#pragma unroll
    for (int k = 0; k < loads_in_flight; ++k) {
      const unsigned cell = cells[k] - tile.first_cell;
      queue.push(cell < tile.cells, {static_cast<int>(cell), widen(gradients[k])});
    }
  }
}

template <class T>
__global__ void __launch_bounds__(warp) sum_tiles(RoiPoolBackward<T> call, int tiles_per_plane, unsigned tile_cells) {
  using Waiting = Queue<Accumulation<T>>;
  // NOLINTBEGIN(modernize-avoid-c-arrays): shared memory
  extern __shared__ double storage[];  // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)
  __shared__ typename Waiting::Entry ring[Waiting::capacity];
  // NOLINTEND(modernize-avoid-c-arrays)
  auto* sums = reinterpret_cast<Accumulation<T>*>(storage);
  const RoiPoolShape& shape = call.shape;
  const unsigned plane_cells = shape.height * shape.width;
  const std::int64_t tiles = std::int64_t{shape.images} * shape.channels * tiles_per_plane;
  for (std::int64_t number = blockIdx.x; number < tiles; number += gridDim.x) {
    const std::int64_t plane = number / tiles_per_plane;
    const auto first_cell = static_cast<unsigned>(number % tiles_per_plane) * tile_cells;
    const Tile tile{static_cast<int>(plane / shape.channels), static_cast<int>(plane % shape.channels), first_cell,
                    min(tile_cells, plane_cells - first_cell)};
    for (unsigned cell = threadIdx.x; cell < tile.cells; cell += warp) sums[cell] = 0;
    Waiting queue(ring, sums);
    for (std::int64_t first_roi = 0; first_roi < shape.rois; first_roi += warp) {
      const std::int64_t roi = first_roi + threadIdx.x;
      const unsigned chosen =
          __ballot_sync(all_lanes, roi < shape.rois &&
                                       detail::image_of(call.boxes, static_cast<int>(roi), shape.images) == tile.image);
      if (chosen != 0) queue_rois(call, tile, first_roi, chosen, queue);
    }
    queue.drain();
    T* gradients = call.grad_input + plane * plane_cells + first_cell;
    for (unsigned cell = threadIdx.x; cell < tile.cells; cell += warp) {
      gradients[cell] = detail::rounded_sum<T>(sums[cell]);
    }
  }
}

}  // namespace

template <class T>
cudaError_t roi_pool_backward(const RoiPoolBackward<T>& call, cudaStream_t stream) {
  if (detail::problem_with(call) != nullptr) return cudaErrorInvalidValue;
  const std::int64_t inputs = detail::inputs_of(call.shape);
  if (inputs == 0) return cudaSuccess;
  const int cells = call.shape.height * call.shape.width;
  const int tile_cells = std::min<int>(cells, tile_bytes / sizeof(Accumulation<T>));
  const int tiles_per_plane = (cells - 1) / tile_cells + 1;
  const auto blocks = static_cast<unsigned>(std::min<std::int64_t>(inputs / cells * tiles_per_plane, INT32_MAX));
  sum_tiles<<<blocks, warp, tile_cells * sizeof(Accumulation<T>), stream>>>(call, tiles_per_plane, tile_cells);
  return cudaGetLastError();
}

template cudaError_t roi_pool_backward(const RoiPoolBackward<HalfBits>&, cudaStream_t);
template cudaError_t roi_pool_backward(const RoiPoolBackward<Bfloat16Bits>&, cudaStream_t);
template cudaError_t roi_pool_backward(const RoiPoolBackward<float>&, cudaStream_t);
template cudaError_t roi_pool_backward(const RoiPoolBackward<double>&, cudaStream_t);

}  // namespace halfcheck::cuda
#endif
