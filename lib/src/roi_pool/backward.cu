// A block keeps the sums of a tile of a plane in shared memory, and each of its warps owns some of the cells. The block
// loads the plane's gradients a round at a time and marks each for its owner, which adds them in the order of the
// output. So no sum depends on timing, and the sums are those of the host.
#include <halfcheck/roi_pool.hpp>

#if HALFCHECK_WITH_CUDA
#include <algorithm>

#include "arguments.hpp"
#include "device.hpp"
#include "window.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays): registers and shared memory
namespace halfcheck::cuda {
namespace {

using detail::warp;

constexpr unsigned all_lanes = ~0U;
constexpr unsigned owners = 16;
constexpr unsigned threads = owners * warp;
constexpr unsigned words_per_lane = 3;
constexpr unsigned round_size = words_per_lane * warp * warp;

/// All of a block's shared memory but its sums. A round is up to `round_size` consecutive gradients of one plane.
template <class T>
struct Round {
  /// For each owner, a bit for each gradient that is its own. The padding spreads the owners over the banks.
  unsigned marks[owners][round_size / warp + 1];
  T gradients[round_size];
  std::uint16_t cells[round_size];
  alignas(16) Accumulation<T> next[owners][warp];  ///< The gradients that each owner is about to add.
  std::int64_t rois[threads];                      ///< Where the gradients of each listed ROI start.
  unsigned listed[owners];                         ///< How many ROIs each warp has listed.
};

struct Tile {
  int image;
  int channel;
  unsigned first_cell;
  unsigned cells;
};

/// By a hash, so that the cells of a row, or of a column, are spread over the owners.
__device__ unsigned owner_of(unsigned cell) { return __umulhi(cell * 0x9e3779b1U, owners); }

/// Lists in order those ROIs, of the `threads` from `first` on, that are in the tile's image. Returns how many.
template <class T>
__device__ unsigned list_rois(const RoiPoolBackward<T>& call, Tile tile, std::int64_t first, Round<T>& round) {
  const std::int64_t roi = first + threadIdx.x;
  const bool is_ours =
      roi < call.shape.rois && detail::image_of(call.boxes, static_cast<int>(roi), call.shape.images) == tile.image;
  const unsigned ours = __ballot_sync(all_lanes, is_ours ? 1 : 0);
  if (threadIdx.x % warp == 0) round.listed[threadIdx.x / warp] = __popc(ours);
  __syncthreads();
  unsigned total = 0;
  unsigned place = __popc(ours & ((1U << threadIdx.x % warp) - 1));
  for (unsigned owner = 0; owner < owners; ++owner) {
    if (owner == threadIdx.x / warp) place += total;
    total += round.listed[owner];
  }
  if (is_ours)
    round.rois[place] =
        (roi * call.shape.channels + tile.channel) * (call.shape.pooled_height * call.shape.pooled_width);
  __syncthreads();
  return total;
}

/// The position of the set bit that has `before` others below it.
__device__ unsigned nth_bit(unsigned word, unsigned before) {
  unsigned position = 0;
#pragma unroll
  for (unsigned step = warp / 2; step != 0; step /= 2) {
    if (static_cast<unsigned>(__popc(word << (warp - position - step))) <= before) position += step;
  }
  return position;
}

/// Adds each lane's gradient to its cell, lowest lane first. A lane without one has `cell` -1.
template <class A>
__device__ void add_in_lane_order(A* sums, int cell, A gradient, A* gradients) {
  const unsigned lane = threadIdx.x % warp;
  gradients[lane] = gradient;
  const unsigned peers = __match_any_sync(all_lanes, cell);
  __syncwarp();
  if (cell >= 0 && (peers & ((1U << lane) - 1)) == 0) {
    constexpr int lanes = 16 / sizeof(A);
    A sum = sums[cell];
#pragma unroll
    for (int first = 0; first < warp; first += lanes) {
      const auto strip = *reinterpret_cast<const detail::Strip<A, lanes>*>(gradients + first);
#pragma unroll
      for (int k = 0; k < lanes; ++k) {
        if ((peers & (1U << (first + k))) != 0) sum += strip.cells[k];
      }
    }
    sums[cell] = sum;
  }
  __syncwarp();
}

/// Each warp adds the gradients that are marked for it, 32 at a time, and clears the marks.
template <class T>
__device__ void add_marked(Round<T>& round, Accumulation<T>* sums) {
  const unsigned lane = threadIdx.x % warp;
  unsigned* marks = round.marks[threadIdx.x / warp];
  unsigned own = 0;
#pragma unroll
  for (unsigned k = 0; k < words_per_lane; ++k) own += __popc(marks[lane * words_per_lane + k]);
  unsigned end = own;
#pragma unroll
  for (unsigned distance = 1; distance < warp; distance *= 2) {
    const unsigned before = __shfl_up_sync(all_lanes, end, distance);
    if (lane >= distance) end += before;
  }
  const unsigned total = __shfl_sync(all_lanes, end, warp - 1);
  for (unsigned mark = lane; mark - lane < total; mark += warp) {
    int holder = 0;  // the lane whose words hold this mark
#pragma unroll
    for (int step = warp / 2; step != 0; step /= 2) {
      if (__shfl_sync(all_lanes, end, holder + step - 1) <= mark) holder += step;
    }
    unsigned before = mark - __shfl_sync(all_lanes, end - own, holder);
    unsigned word = holder * words_per_lane;
#pragma unroll
    for (unsigned k = 1; k < words_per_lane; ++k) {
      const unsigned count = __popc(marks[word]);
      if (count > before) break;
      before -= count;
      ++word;
    }
    const unsigned entry = word * warp + nth_bit(marks[word], before);
    add_in_lane_order(sums, mark < total ? round.cells[entry] : -1, widen(round.gradients[entry]),
                      round.next[threadIdx.x / warp]);
  }
#pragma unroll
  for (unsigned k = 0; k < words_per_lane; ++k) marks[lane * words_per_lane + k] = 0;
}

template <class T>
__device__ void add_rois(const RoiPoolBackward<T>& call, Tile tile, unsigned count, Round<T>& round,
                         Accumulation<T>* sums) {
  if (count == 0) return;
  constexpr unsigned loads = round_size / threads;
  const unsigned bins = call.shape.pooled_height * call.shape.pooled_width;
  unsigned roi = threadIdx.x / bins;
  unsigned bin = threadIdx.x % bins;
  unsigned cells[loads];
  T gradients[loads] = {};
  const auto load_round = [&] {
#pragma unroll
    for (unsigned k = 0; k < loads; ++k) {
      cells[k] = ~0U;
      if (roi < count) {
        const std::int64_t element = round.rois[roi] + bin;
        cells[k] = static_cast<unsigned>(call.argmax[element]);
        gradients[k] = call.grad_output[element];
      }
      bin += threads % bins;
      roi += threads / bins + (bin >= bins ? 1 : 0);
      if (bin >= bins) bin -= bins;
    }
  };
  load_round();
  for (std::int64_t left = std::int64_t{count} * bins; left > 0; left -= round_size) {
#pragma unroll
    for (unsigned k = 0; k < loads; ++k) {
      const unsigned cell = cells[k] - tile.first_cell;
      if (cell >= tile.cells) continue;
      const unsigned entry = k * threads + threadIdx.x;
      round.cells[entry] = static_cast<std::uint16_t>(cell);
      round.gradients[entry] = gradients[k];
      atomicOr(&round.marks[owner_of(cell)][entry / warp], 1U << entry % warp);
    }
    __syncthreads();
    load_round();  // the next one arrives while this one is added
    add_marked(round, sums);
    __syncthreads();
  }
}

template <class T>
__global__ void __launch_bounds__(threads, 2)
    sum_tiles(RoiPoolBackward<T> call, int tiles_per_plane, unsigned tile_cells) {
  extern __shared__ double storage[];  // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)
  __shared__ Round<T> round;
  auto* sums = reinterpret_cast<Accumulation<T>*>(storage);
  for (unsigned word = threadIdx.x % warp; word < round_size / warp; word += warp)
    round.marks[threadIdx.x / warp][word] = 0;
  const RoiPoolShape& shape = call.shape;
  const unsigned plane_cells = shape.height * shape.width;
  const std::int64_t tiles = std::int64_t{shape.images} * shape.channels * tiles_per_plane;
  for (std::int64_t number = blockIdx.x; number < tiles; number += gridDim.x) {
    const std::int64_t plane = number / tiles_per_plane;
    const auto first_cell = static_cast<unsigned>(number % tiles_per_plane) * tile_cells;
    const Tile tile{static_cast<int>(plane / shape.channels), static_cast<int>(plane % shape.channels), first_cell,
                    min(tile_cells, plane_cells - first_cell)};
#pragma unroll 8
    for (unsigned cell = threadIdx.x; cell < tile.cells; cell += threads) sums[cell] = 0;
    for (std::int64_t first_roi = 0; first_roi < shape.rois; first_roi += threads) {
      add_rois(call, tile, list_rois(call, tile, first_roi, round), round, sums);
    }
    T* gradients = call.grad_input + plane * plane_cells + first_cell;
#pragma unroll 8
    for (unsigned cell = threadIdx.x; cell < tile.cells; cell += threads) {
      gradients[cell] = detail::rounded_sum<T>(sums[cell]);
    }
  }
}

/// The bytes of shared memory for a tile's sums: what is left of half a multiprocessor's, so that two blocks fit.
template <class T>
cudaError_t reserve_tile(int& bytes) {
  constexpr int kept_by_the_driver = 1024;
  const int all = detail::device_attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor);
  bytes = std::clamp(all / 2 - kept_by_the_driver, 60 << 10, 128 << 10) - static_cast<int>(sizeof(Round<T>));
  return cudaFuncSetAttribute(reinterpret_cast<const void*>(&sum_tiles<T>), cudaFuncAttributeMaxDynamicSharedMemorySize,
                              bytes);
}

}  // namespace

template <class T>
cudaError_t roi_pool_backward(const RoiPoolBackward<T>& call, cudaStream_t stream) {
  if (detail::problem_with(call) != nullptr) return cudaErrorInvalidValue;
  const std::int64_t inputs = detail::inputs_of(call.shape);
  if (inputs == 0) return cudaSuccess;
  const int cells = call.shape.height * call.shape.width;
  int bytes = 0;
  if (const cudaError_t status = reserve_tile<T>(bytes); status != cudaSuccess) return status;
  const int tiles_per_plane = (cells - 1) / (bytes / static_cast<int>(sizeof(Accumulation<T>))) + 1;
  const int tile_cells = (cells - 1) / tiles_per_plane + 1;
  const auto blocks = static_cast<unsigned>(std::min<std::int64_t>(inputs / cells * tiles_per_plane, INT32_MAX));
  sum_tiles<<<blocks, threads, tile_cells * sizeof(Accumulation<T>), stream>>>(call, tiles_per_plane, tile_cells);
  return cudaGetLastError();
}

template cudaError_t roi_pool_backward(const RoiPoolBackward<HalfBits>&, cudaStream_t);
template cudaError_t roi_pool_backward(const RoiPoolBackward<Bfloat16Bits>&, cudaStream_t);
template cudaError_t roi_pool_backward(const RoiPoolBackward<float>&, cudaStream_t);
template cudaError_t roi_pool_backward(const RoiPoolBackward<double>&, cudaStream_t);

}  // namespace halfcheck::cuda
// NOLINTEND(modernize-avoid-c-arrays)
#endif
