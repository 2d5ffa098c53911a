#include "verify/tensor/formula/contraction.hpp"

#include <span>

// The tiles are fixed, and shared among the threads here, so that no ball depends on their number.
#define EIGEN_DONT_PARALLELIZE
#include <Eigen/Core>

#include "verify/system/parallel.hpp"

namespace halfcheck::verify::formula {
namespace {

using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Eigen::Index;

constexpr std::size_t tile = 128;
constexpr std::size_t piece = 256;  ///< Of a row.

std::vector<Factors> factors_of(const Ball* balls, std::size_t rows, std::size_t length, int threads) {
  std::vector<Factors> factors(rows);
  parallel_for(threads, (rows + tile - 1) / tile, [&](std::uint64_t item) {
    for (std::size_t row = item * tile; row < std::min(rows, (item + 1) * tile); ++row) {
      for (std::size_t k = 0; k < length; ++k) factors[row].add(balls[row * length + k]);
    }
  });
  return factors;
}

/// Rows of one operand, counted through all the batches.
struct Rows {
  std::size_t first;
  Index count;

  /// Tile `number`, where each batch has `each` rows.
  Rows(std::size_t batch, std::size_t each, std::size_t number)
      : first(batch * each + number * tile), count(static_cast<Index>(std::min(tile, each - number * tile))) {}

  bool have_a_radius(const std::vector<Factors>& factors) const {
    return std::ranges::count(std::span(factors).subspan(first, count), 0.0, &Factors::grain) != 0;
  }

  template <class Part>
  Matrix piece_of(const Ball* balls, std::size_t length, std::size_t start, Part part) const {
    Matrix matrix(count, std::min(piece, length - start));
    for (Index i = 0; i < count; ++i)
      std::transform(balls + (first + i) * length + start, balls + (first + i) * length + start + matrix.cols(),
                     matrix.row(i).data(), part);
    return matrix;
  }
};

void add_products(const Matrix& a, const Matrix& b, Matrix& sums) { sums.noalias() += a * b.transpose(); }

}  // namespace

void contract(const Contraction& contraction, int threads, Ball* out) {
  const Contraction& c = contraction;
  const std::vector<Factors> of_a = factors_of(c.a, c.batches * c.rows, c.length, threads);
  const std::vector<Factors> of_b = factors_of(c.b, c.batches * c.columns, c.length, threads);
  const std::size_t down = (c.rows + tile - 1) / tile;
  const std::size_t across = (c.columns + tile - 1) / tile;
  parallel_for(threads, c.batches * down * across, [&](std::uint64_t item) {
    const Rows rows(item / across / down, c.rows, item / across % down);
    const Rows columns(item / across / down, c.columns, item % across);
    const auto summed = [&](auto part) {
      Matrix sums = Matrix::Zero(rows.count, columns.count);
      for (std::size_t k = 0; k < c.length; k += piece)
        add_products(rows.piece_of(c.a, c.length, k, part), columns.piece_of(c.b, c.length, k, part), sums);
      return sums;
    };
    const Matrix values = summed([](Ball ball) { return ball.value; });
    const Matrix magnitudes = summed([](Ball ball) { return std::abs(ball.value); });
    const Matrix reaches = rows.have_a_radius(of_a) || columns.have_a_radius(of_b)
                               ? summed([](Ball ball) { return ball.reach(); })
                               : magnitudes;
    for (Index i = 0; i < rows.count; ++i) {
      for (Index j = 0; j < columns.count; ++j) {
        const std::size_t row = rows.first + i;
        const std::size_t column = columns.first + j;
        const std::size_t place = row * c.columns + column % c.columns;
        out[place] =
            c.total(place, row, column, {values(i, j), magnitudes(i, j), reaches(i, j)}, of_a[row], of_b[column]);
      }
    }
  });
}

}  // namespace halfcheck::verify::formula
