#pragma once

#include "walk.cuh"

// A large plane is cut into chunks. One kernel sums each chunk, one adds a plane's chunks in a fixed order, and one
// maps the elements. That one takes the chunks last to first, so that it starts with what is still in the cache.
// NOLINTBEGIN(modernize-avoid-c-arrays): std::array is not usable in device code
namespace halfcheck::detail::norm {

struct Tiling {
  Geometry geometry;
  std::size_t chunk_size;  ///< In elements of one plane.
  unsigned chunks;         ///< Of one plane.
  bool aligned;            ///< Packs may be used.
  // For interleaved planes, a block takes `width` packs of adjacent channels, and `tiles` blocks span a row.
  unsigned width;
  unsigned tiles;

  __device__ std::size_t chunk_end(unsigned chunk) const {
    const std::size_t end = (chunk + std::size_t{1}) * chunk_size;
    return end < geometry.size ? end : geometry.size;
  }
  template <class T>
  __device__ Run<T> run(const Plane& plane, unsigned chunk) const {
    return Run<T>::of(plane.first + chunk * chunk_size, plane.first + chunk_end(chunk), aligned);
  }
};

template <class Pass, class State, class T>
__device__ Sums sum_run(const Pass& pass, const State& state, const Run<T>& run) {
  Sums sums{};
  run.template for_each<false>(
      pass, [&](std::size_t /*offset*/, const auto& x, const auto& dy) { add_pack(pass, state, x, dy, sums); });
  return block_total(sums);
}

template <class Pass, class State, class T>
__device__ void map_run(const Pass& pass, const State& state, const Run<T>& run) {
  const auto state_of = [&](int /*lane*/) -> const State& { return state; };
  run.template for_each<true>(
      pass, [&](std::size_t offset, const auto& x, const auto& dy) { map_pack(pass, state_of, offset, x, dy); });
}

inline constexpr unsigned max_plane_threads = 1024;

/// The whole forward pass of a small contiguous plane, in one block. Its second reading comes from the cache.
template <class T>
__global__ void __launch_bounds__(max_plane_threads)
    forward_whole_planes(Tiling tiling, ForwardFinisher<T> finisher, NormalisePass<T> pass) {
  __shared__ Normaliser<T> shared;
  const Plane plane = tiling.geometry.contiguous_plane(blockIdx.x);
  const Run<T> run = Run<T>::of(plane.first, plane.first + tiling.geometry.size, tiling.aligned);
  const double pivot = finisher.moments.state(plane);
  const Sums sums = sum_run(finisher.moments, pivot, run);
  if (threadIdx.x == 0) shared = finisher.record(plane, tiling.geometry.size, pivot, sums);
  __syncthreads();
  map_run(pass, Normaliser<T>(shared), run);
}

template <class Pass>
__global__ void __launch_bounds__(max_threads) sum_contiguous(Tiling tiling, Pass pass, Sums* partials) {
  const Plane plane = tiling.geometry.contiguous_plane(blockIdx.x / tiling.chunks);
  const Sums sums =
      sum_run(pass, pass.state(plane), tiling.run<typename Pass::Element>(plane, blockIdx.x % tiling.chunks));
  if (threadIdx.x == 0) partials[blockIdx.x] = sums;
}

template <class Pass>
__global__ void __launch_bounds__(max_threads) map_contiguous(Tiling tiling, Pass pass) {
  const unsigned block = gridDim.x - 1 - blockIdx.x;
  const Plane plane = tiling.geometry.contiguous_plane(block / tiling.chunks);
  map_run(pass, pass.state(plane), tiling.run<typename Pass::Element>(plane, block % tiling.chunks));
}

/// The most packs that a block takes from one row of interleaved planes.
template <int Lanes>
inline constexpr unsigned max_width = Lanes == 1 ? warp_size : 8;

/// A thread's share of interleaved planes: `Lanes` adjacent channels, in some of the rows of one chunk.
template <int Lanes>
struct Column {
  unsigned image;
  unsigned chunk;
  std::size_t tile_channel;
  std::size_t channel;

  __device__ Column(const Tiling& tiling, unsigned block)
      : image(block / tiling.tiles / tiling.chunks),
        chunk(block / tiling.tiles % tiling.chunks),
        tile_channel(std::size_t{block % tiling.tiles} * tiling.width * Lanes),
        channel(tile_channel + threadIdx.x % tiling.width * Lanes) {}

  /// Calls `visit(states, offset, x, dy)`, unless the column lies beyond the last channel.
  template <bool LastUse, class Pass, class Visit>
  __device__ void for_each(const Tiling& tiling, const Pass& pass, Visit visit) const {
    const Geometry& geometry = tiling.geometry;
    if (channel >= geometry.channels) return;
    decltype(pass.state(Plane{})) states[Lanes];
#pragma unroll
    for (int lane = 0; lane < Lanes; ++lane)
      states[lane] = pass.state(geometry.interleaved_plane(image, channel + lane));
    const std::size_t first = geometry.interleaved_plane(image, channel).first;
    const std::size_t row = chunk * tiling.chunk_size + threadIdx.x / tiling.width;
    constexpr int batch = Pass::reads_gradient && Lanes > 1 ? loads_in_flight : 2 * loads_in_flight;
    walk<Lanes, LastUse, batch>(
        pass, first + row * geometry.channels, first + tiling.chunk_end(chunk) * geometry.channels,
        max_threads / tiling.width * geometry.channels,
        [&](std::size_t offset, const auto& x, const auto& dy) { visit(states, offset, x, dy); });
  }
};

template <int Lanes, class Pass>
__global__ void __launch_bounds__(max_threads, 2) sum_interleaved(Tiling tiling, Pass pass, Sums* partials) {
  __shared__ Sums warps[max_threads / warp_size][max_width<Lanes> * Lanes];
  const Column<Lanes> column(tiling, blockIdx.x);
  Sums sums[Lanes] = {};
  column.template for_each<false>(tiling, pass,
                                  [&](const auto& states, std::size_t /*offset*/, const auto& x, const auto& dy) {
#pragma unroll
                                    for (int lane = 0; lane < Lanes; ++lane) {
                                      pass.add(states[lane], x[lane], dy[lane], sums[lane]);
                                    }
                                  });
  const unsigned place = threadIdx.x % warp_size;
#pragma unroll
  for (int lane = 0; lane < Lanes; ++lane) {
    const Sums total = warp_total(sums[lane], tiling.width);
    if (place < tiling.width) warps[threadIdx.x / warp_size][place * Lanes + lane] = total;
  }
  __syncthreads();
  const std::size_t channel = column.tile_channel + threadIdx.x;
  if (threadIdx.x >= tiling.width * Lanes || channel >= tiling.geometry.channels) return;
  Sums total{};
  for (const auto& warp : warps) total.add(warp[threadIdx.x]);
  partials[tiling.geometry.interleaved_plane(column.image, channel).index * tiling.chunks + column.chunk] = total;
}

template <int Lanes, class Pass>
__global__ void __launch_bounds__(max_threads, 2) map_interleaved(Tiling tiling, Pass pass) {
  const Column<Lanes> column(tiling, gridDim.x - 1 - blockIdx.x);
  column.template for_each<true>(tiling, pass,
                                 [&](const auto& states, std::size_t offset, const auto& x, const auto& dy) {
                                   map_pack(pass, [&](int lane) { return states[lane]; }, offset, x, dy);
                                 });
}

/// One warp for each plane.
template <class Finisher>
__global__ void __launch_bounds__(max_threads) finish_planes(Tiling tiling, Finisher finisher, const Sums* partials) {
  const std::size_t index = (std::size_t{blockIdx.x} * max_threads + threadIdx.x) / warp_size;
  if (index >= tiling.geometry.planes()) return;
  Sums sums{};
#pragma unroll 8
  for (unsigned chunk = threadIdx.x % warp_size; chunk < tiling.chunks; chunk += warp_size) {
    sums.add(partials[index * tiling.chunks + chunk]);
  }
  sums = warp_total(sums, 1);
  if (threadIdx.x % warp_size == 0) finisher.finish(tiling.geometry.plane(index), tiling.geometry.size, sums);
}

template <class PerChannel>
__global__ void __launch_bounds__(max_threads) write_channels(PerChannel per_channel) {
  const std::size_t channel = std::size_t{blockIdx.x} * max_threads + threadIdx.x;
  if (channel < per_channel.geometry.channels) per_channel.write(channel);
}

}  // namespace halfcheck::detail::norm
// NOLINTEND(modernize-avoid-c-arrays)
