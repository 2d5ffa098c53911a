#include "verify/tensor/error_map.hpp"

#include <span>

namespace halfcheck::verify {
namespace {

std::uint8_t worst_of(std::span<const Mark> marks, std::span<const std::uint8_t> shares) {
  std::uint8_t worst = 0;
  bool has_wrong = false;
  for (const std::uint8_t share : shares) worst = std::max(worst, share);
  for (const Mark mark : marks) has_wrong |= mark == Mark::wrong;
  return has_wrong && worst <= ErrorMap::whole_bound ? ErrorMap::unmeasured : worst;
}

ErrorMap map_of(const NamedShape& result, std::span<const Mark> marks, std::span<const std::uint8_t> shares) {
  const std::size_t length = result.shape.empty() ? 1 : result.shape.back();
  const std::size_t rows = marks.size() / length;
  const std::size_t map_rows = std::min(rows, ErrorMap::most_cells);
  ErrorMap map{result.name, result.shape, std::min(length, ErrorMap::most_cells)};
  map.cells.resize(map_rows * map.columns);
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t column = 0; column < map.columns; ++column) {
      const auto start_of = [&](std::size_t cell) {
        return row * length + (cell * length + map.columns - 1) / map.columns;
      };
      const std::size_t first = start_of(column);
      const std::size_t count = start_of(column + 1) - first;
      std::uint8_t& cell = map.cells[row * map_rows / rows * map.columns + column];
      cell =
          std::max(cell, worst_of(marks.subspan(first, count), shares.empty() ? shares : shares.subspan(first, count)));
    }
  }
  return map;
}

}  // namespace

std::optional<ErrorMap> error_map_of(const std::vector<NamedShape>& results, const std::vector<Mark>& marks,
                                     const std::vector<std::uint8_t>& shares) {
  std::optional<ErrorMap> map;
  std::uint8_t worst = 0;
  for (std::size_t first = 0; const NamedShape& result : results) {
    const std::size_t size = TensorSpec({}, result.shape).size();
    const auto own_marks = std::span(marks).subspan(first, size);
    const auto own_shares = shares.empty() ? std::span(shares) : std::span(shares).subspan(first, size);
    first += size;
    if (const std::uint8_t own = worst_of(own_marks, own_shares); own > worst) {
      worst = own;
      map = map_of(result, own_marks, own_shares);
    }
  }
  return map;
}

}  // namespace halfcheck::verify
