#include "verify/tensor/formula/device/kernels.hpp"

#include "verify/run/device/warp.cuh"

#if HALFCHECK_WITH_CUDA
#include <cuda_pipeline_primitives.h>

namespace halfcheck::verify::formula::device {
namespace {

constexpr unsigned warp = 32;
constexpr unsigned threads = 4 * warp;
constexpr unsigned tile = 64;  ///< A block's results, along each side. Each warp has a quarter.
constexpr unsigned depth = 8;  ///< The terms of each row that are fetched together.
constexpr unsigned stages = 3;

/// One warp to a row.
__global__ void find_factors(const Ball* balls, std::size_t rows, std::size_t length, Factors* factors) {
  const std::size_t row = (std::size_t{blockIdx.x} * threads + threadIdx.x) / warp;
  if (row >= rows) return;
  Factors own;
#pragma unroll 4
  for (std::size_t k = threadIdx.x % warp; k < length; k += warp) own.add(balls[row * length + k]);
  for (int distance = warp / 2; distance != 0; distance /= 2) own.merge(from_above(own, distance));
  if (threadIdx.x % warp == 0) factors[row] = own;
}

/// Some terms of a tile's rows. Odd rows have their halves swapped, so that two rows are read from different banks.
struct Piece {
  std::array<double2, std::size_t{tile} * depth> terms;

  __device__ double2& at(unsigned row, unsigned k) { return terms[row * depth + (k ^ row % 2 * 4)]; }
  __device__ Ball ball(unsigned row, unsigned k) {
    const double2 both = at(row, k);
    return {both.x, both.y};
  }
};

/// A tile's rows of one operand.
struct Rows {
  std::size_t first;  ///< Counted through all the batches.
  unsigned count;

  /// Tile `number`, where each batch has `each` rows.
  __device__ Rows(std::size_t batch, std::size_t each, std::size_t number)
      : first(batch * each + number * tile),
        count(static_cast<unsigned>(std::min(std::size_t{tile}, each - number * tile))) {}

  /// What lies beyond the operand is zero.
  __device__ void fetch(const Ball* balls, std::size_t length, std::size_t start, Piece& piece) const {
    const unsigned k = threadIdx.x % depth;
#pragma unroll
    for (unsigned step = 0; step < tile; step += threads / depth) {
      const unsigned row = step + threadIdx.x / depth;
      if (row < count && start + k < length) {
        __pipeline_memcpy_async(&piece.at(row, k), balls + (first + row) * length + start + k, sizeof(Ball));
      } else {
        piece.at(row, k) = {0, 0};
      }
    }
  }

  /// That of the calling thread.
  __device__ bool has_a_radius(const Factors* factors) const {
    return threadIdx.x < count && factors[first + threadIdx.x].grain == 0;
  }
};

/// Of 16 by 8 results, lane 4g + t has rows g and g + 8, and columns 2t and 2t + 1.
using Fragment = std::array<double, 4>;

/// Adds four products to each, in IEEE 754's doubles. The lane gives term t of its two rows, and of column g.
__device__ void add_products(double upper, double lower, double column, Fragment& sums) {
#if __CUDA_ARCH__ >= 900
  asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
      : "+d"(sums[0]), "+d"(sums[1]), "+d"(sums[2]), "+d"(sums[3])
      : "d"(upper), "d"(lower), "d"(column));
#else
  const unsigned lane = threadIdx.x % warp;
  for (unsigned n = 0; n < 16; ++n) {
    const double a = __shfl_sync(~0U, n % 4 < 2 ? upper : lower, static_cast<int>(lane / 4 * 4 + n / 4));
    const double b = __shfl_sync(~0U, column, static_cast<int>((lane % 4 * 2 + n % 2) * 4 + n / 4));
    sums[n % 4] = fma(a, b, sums[n % 4]);
  }
#endif
}

/// The DotSums of a warp's 32 by 32 results.
template <bool HasRadius>
class Quarter {
 public:
  __device__ void add(Piece& a, Piece& b) {
#pragma unroll
    for (unsigned n = 0; n < depth / 4 * 8; ++n) {
      const unsigned k = n / 8 * 4 + threadIdx.x % 4;
      const Ball upper = a.ball(top(n % 8) + group(), k);
      const Ball lower = a.ball(top(n % 8) + group() + 8, k);
      const Ball column = b.ball(left(n % 8) + group(), k);
      add_products(upper.value, lower.value, column.value, values_[n % 8]);
      add_products(fabs(upper.value), fabs(lower.value), fabs(column.value), magnitudes_[n % 8]);
      if (HasRadius) add_products(upper.reach(), lower.reach(), column.reach(), reaches_[n % 8]);
    }
  }

  /// Calls `use(row, column, sums)` for the calling thread's results.
  template <class Use>
  __device__ void for_each(Use use) const {
#pragma unroll
    for (unsigned n = 0; n < 32; ++n) {
      use(top(n / 4) + group() + n % 4 / 2 * 8, left(n / 4) + threadIdx.x % 4 * 2 + n % 2,
          DotSums{values_[n / 4][n % 4], magnitudes_[n / 4][n % 4],
                  (HasRadius ? reaches_ : magnitudes_)[n / 4][n % 4]});
    }
  }

 private:
  __device__ static unsigned group() { return threadIdx.x % warp / 4; }
  __device__ static unsigned top(unsigned fragment) { return threadIdx.x / warp / 2 * 32 + fragment / 4 * 16; }
  __device__ static unsigned left(unsigned fragment) { return threadIdx.x / warp % 2 * 32 + fragment % 4 * 8; }

  std::array<Fragment, 8> values_{};
  std::array<Fragment, 8> magnitudes_{};
  std::array<Fragment, 8> reaches_{};
};

struct Work {
  Contraction contraction;
  LaterRounding rounding;
  const Factors* of_a;
  const Factors* of_b;
  Ball* out;
};

using Pieces = std::array<std::array<Piece, 2>, stages>;

template <bool HasRadius>
__device__ void contract_tile(const Work& work, const Rows& rows, const Rows& columns, Pieces& pieces) {
  const Contraction& c = work.contraction;
  const auto fetch = [&](unsigned n) {
    rows.fetch(c.a, c.length, std::size_t{n} * depth, pieces[n % stages][0]);
    columns.fetch(c.b, c.length, std::size_t{n} * depth, pieces[n % stages][1]);
    __pipeline_commit();
  };
  Quarter<HasRadius> quarter;
  for (unsigned n = 0; n + 1 < stages; ++n) fetch(n);
  for (unsigned n = 0; n * depth < c.length; ++n) {
    __pipeline_wait_prior(stages - 2);
    __syncthreads();
    fetch(n + stages - 1);
    quarter.add(pieces[n % stages][0], pieces[n % stages][1]);
  }
  __syncthreads();

  // By way of shared memory, so that one loop finishes them all, and writes whole lines.
  constexpr unsigned strip = 16;
  auto& sums = reinterpret_cast<std::array<std::array<DotSums, tile + 1>, strip>&>(pieces);
  const unsigned j = threadIdx.x % tile;
  const Factors of_b = j < columns.count ? work.of_b[columns.first + j] : Factors{};
  const std::size_t left = columns.first % c.columns;
#pragma unroll 1
  for (unsigned top = 0; top < rows.count; top += strip) {
    quarter.for_each([&](unsigned row, unsigned column, DotSums own) {
      if (row / strip * strip == top) sums[row % strip][column] = own;
    });
    __syncthreads();
#pragma unroll 1
    for (unsigned i = threadIdx.x / tile; i < strip && top + i < rows.count && j < columns.count; i += threads / tile) {
      const std::size_t row = rows.first + top + i;
      const std::size_t place = row * c.columns + left + j;
      work.out[place] = work.rounding(c.total(place, row, columns.first + j, sums[i][j], work.of_a[row], of_b));
    }
    __syncthreads();
  }
}

__global__ void __launch_bounds__(threads, 2) contract_tiles(const __grid_constant__ Work work) {
  __shared__ Pieces pieces;
  const Contraction& c = work.contraction;
  const auto down = static_cast<unsigned>((c.rows + tile - 1) / tile);
  const auto across = static_cast<unsigned>((c.columns + tile - 1) / tile);
  const Rows rows(blockIdx.x / across / down, c.rows, blockIdx.x / across % down);
  const Rows columns(blockIdx.x / across / down, c.columns, blockIdx.x % across);
  if (__syncthreads_or(rows.has_a_radius(work.of_a) || columns.has_a_radius(work.of_b) ? 1 : 0) != 0) {
    contract_tile<true>(work, rows, columns, pieces);
  } else {
    contract_tile<false>(work, rows, columns, pieces);
  }
}

}  // namespace

void contract(const Contraction& contraction, LaterRounding rounding, Factors* factors, Ball* out) {
  const Contraction& c = contraction;
  const auto parts = [](std::size_t count, unsigned each) { return static_cast<unsigned>((count + each - 1) / each); };
  const std::size_t rows = c.batches * c.rows;
  const std::size_t columns = c.batches * c.columns;
  find_factors<<<parts(rows * warp, threads), threads, 0, cudaStreamPerThread>>>(c.a, rows, c.length, factors);
  find_factors<<<parts(columns * warp, threads), threads, 0, cudaStreamPerThread>>>(c.b, columns, c.length,
                                                                                    factors + rows);
  const unsigned tiles = static_cast<unsigned>(c.batches) * parts(c.rows, tile) * parts(c.columns, tile);
  contract_tiles<<<tiles, threads, 0, cudaStreamPerThread>>>({c, rounding, factors, factors + rows, out});
}

}  // namespace halfcheck::verify::formula::device
#endif
