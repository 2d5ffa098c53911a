#include "verify/tensor/formula/device/kernels.hpp"

#if HALFCHECK_WITH_CUDA
namespace halfcheck::verify::formula::device {
namespace {

constexpr int side = 16;  ///< Of a block, in threads; and the terms that it holds at once.
constexpr int each = 4;   ///< A thread has this many rows, and as many columns.
constexpr int tile = side * each;
constexpr unsigned most_blocks = 1 << 16;

/// One warp to a row.
__global__ void find_factors(const Ball* balls, std::size_t rows, std::size_t length, Factors* factors) {
  __shared__ double2 room[32 * sizeof(Factors) / sizeof(double2)];  // NOLINT(modernize-avoid-c-arrays): CUDA's form
  auto* const parts = reinterpret_cast<Factors*>(room);
  for (std::size_t row = blockIdx.x; row < rows; row += gridDim.x) {
    Factors own;
    for (std::size_t k = threadIdx.x; k < length; k += 32) own.add(balls[row * length + k]);
    parts[threadIdx.x] = own;
    __syncwarp();
    if (threadIdx.x == 0) {
      for (int lane = 1; lane < 32; ++lane) own.merge(parts[lane]);
      factors[row] = own;
    }
    __syncwarp();
  }
}

/// A value and its reach, for each term of each row. The extra one spreads the rows over the banks.
using Piece = std::array<std::array<double2, tile + 1>, side>;

/// From `balls` on there are `rows` rows. What lies beyond them is zero.
__device__ void load(Piece& piece, const Ball* balls, std::size_t rows, std::size_t length, std::size_t start) {
  const std::size_t k = start + threadIdx.x;
  for (unsigned row = threadIdx.y; row < tile; row += side) {
    const Ball ball = row < rows && k < length ? balls[row * length + k] : Ball{};
    piece[threadIdx.x][row] = {ball.value, ball.reach()};
  }
}

using Sums = std::array<std::array<DotSums, each>, each>;

__device__ void add_products(const Piece& a, const Piece& b, Sums& sums) {
#pragma unroll 4
  for (int k = 0; k < side; ++k) {
    for (int i = 0; i < each; ++i) {
      for (int j = 0; j < each; ++j) {
        const double2 one = a[k][threadIdx.y + side * i];
        const double2 other = b[k][threadIdx.x + side * j];
        DotSums& sum = sums[i][j];
        sum = {fma(one.x, other.x, sum.value), fma(fabs(one.x), fabs(other.x), sum.magnitude),
               fma(one.y, other.y, sum.reach)};
      }
    }
  }
}

[[gnu::noinline]] __device__ void finish(const Contraction& c, const LaterRounding& rounding, const Factors* factors,
                                         std::size_t batch, std::size_t row, std::size_t column, DotSums sums,
                                         Ball* out) {
  if (row >= c.rows || column >= c.columns) return;
  row += batch * c.rows;
  column += batch * c.columns;
  out[c.place_of(row, column)] =
      rounding(c.total(row, column, sums, factors[row], factors[c.batches * c.rows + column]));
}

__global__ void __launch_bounds__(side* side)
    contract_tiles(Contraction c, LaterRounding rounding, const Factors* factors, Ball* out) {
  __shared__ Piece a;
  __shared__ Piece b;
  const std::size_t down = (c.rows + tile - 1) / tile;
  const std::size_t across = (c.columns + tile - 1) / tile;
  for (std::size_t item = blockIdx.x; item < c.batches * down * across; item += gridDim.x) {
    const std::size_t batch = item / across / down;
    const std::size_t row = item / across % down * tile;
    const std::size_t column = item % across * tile;
    Sums sums{};
    for (std::size_t start = 0; start < c.length; start += side) {
      load(a, c.a + (batch * c.rows + row) * c.length, c.rows - row, c.length, start);
      load(b, c.b + (batch * c.columns + column) * c.length, c.columns - column, c.length, start);
      __syncthreads();
      add_products(a, b, sums);
      __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < each * each; ++i) {
      finish(c, rounding, factors, batch, row + threadIdx.y + side * (i / each),
             column + threadIdx.x + side * (i % each), sums[i / each][i % each], out);
    }
  }
}

}  // namespace

void contract(const Contraction& contraction, LaterRounding rounding, Factors* factors, Ball* out) {
  const Contraction& c = contraction;
  const auto blocks = [](std::size_t count) {
    return static_cast<unsigned>(std::min<std::size_t>(count, most_blocks));
  };
  const std::size_t rows = c.batches * c.rows;
  const std::size_t columns = c.batches * c.columns;
  find_factors<<<blocks(rows), 32, 0, cudaStreamPerThread>>>(c.a, rows, c.length, factors);
  find_factors<<<blocks(columns), 32, 0, cudaStreamPerThread>>>(c.b, columns, c.length, factors + rows);
  const std::size_t tiles = c.batches * ((c.rows + tile - 1) / tile) * ((c.columns + tile - 1) / tile);
  contract_tiles<<<blocks(tiles), dim3(side, side), 0, cudaStreamPerThread>>>(c, rounding, factors, out);
}

}  // namespace halfcheck::verify::formula::device
#endif
