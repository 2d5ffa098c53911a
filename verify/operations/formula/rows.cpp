#include "verify/operations/formula/rows.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "verify/numbers/seeded.hpp"
#include "verify/system/parallel.hpp"
#include "verify/tensor/values.hpp"

namespace halfcheck::verify::formula {
namespace {

double real(std::size_t count) { return static_cast<double>(count); }
double normal(const Position& at) { return noise(at.random); }
bool is_last(const Position& at) { return at.column + 1 == at.length; }
bool is_chosen(const Position& at) { return at.column == at.of_row % at.length; }

/// A whole first block, a whole last one, or scattered elements. One always stays.
bool is_masked(const Position& at) {
  if (at.row % 3 == 0) return at.column < at.length * 3 / 4;
  return at.row % 3 == 1 ? at.column > at.length / 4 : at.random % 2 == 0 && !is_chosen(at);
}

/// About 32 neighbours that cancel, among zeros. Their mean is zero too, so every sum of the row is a short one.
double paired(const Position& at) {
  const std::uint64_t random = draw(at.of_row, at.column / 2);
  const bool is_kept = at.column / 2 < at.length / 2 && draw(random, 0) % at.length < 32;
  return is_kept ? noise(random) * (at.column % 2 == 0 ? 1 : -1) : 0;
}

constexpr auto kinds = std::to_array<RowKind>({
    {"normal", normal},
    {"wide", [](const Position& at) { return 8 * normal(at); }},
    {"huge", [](const Position& at) { return 16000 * normal(at); }},
    {"masked by -inf", [](const Position& at) { return is_masked(at) ? -HUGE_VAL : normal(at); }},
    {"small", [](const Position& at) { return normal(at) / 256; }},
    {"tiny", [](const Position& at) { return 0x1p-18 * normal(at); }},
    {"offset", [](const Position& at) { return 100 + normal(at); }},
    {"far offset",
     [](const Position& at) { return at.row % 2 == 0 ? 1000 + normal(at) : 187 + real(at.column % 7 == 1 ? 1 : 0); }},
    {"positive", [](const Position& at) { return std::exp(normal(at)); }},
    {"negative", [](const Position& at) { return normal(at) - 12; }},
    {"far negative", [](const Position& at) { return 16 * normal(at) - 30000; }},
    {"a large last element",
     [](const Position& at) { return is_last(at) ? 16 + std::sqrt(real(at.length)) : normal(at); }},
    {"a lone outlier", [](const Position& at) { return is_chosen(at) ? 1024 : normal(at) / 64; }},
    {"a ramp",
     [](const Position& at) {
       return (at.row % 2 == 0 ? 24 : -24) * real(at.column) / real(at.length) + normal(at) / 8;
     }},
    {"pairs that cancel", paired},
    {"constant", [](const Position& at) { return at.row % 3 == 0 ? 0 : noise(at.of_row); }},
});
constexpr std::size_t masked = 3;

}  // namespace

std::span<const RowKind> row_kinds() { return kinds; }

const RowKind& masked_rows() { return kinds[masked]; }

const RowKind& one_hot() {
  static constexpr RowKind kind{"one-hot", [](const Position& at) { return is_chosen(at) ? 1.0 : 0.0; }};
  return kind;
}

const RowKind& lone_nan() {
  static constexpr RowKind kind{"a lone NaN",
                                [](const Position& at) { return is_chosen(at) ? std::nan("") : normal(at); }};
  return kind;
}

const RowKind& whole_numbers() {
  static constexpr RowKind kind{"whole sixteenths", [](const Position& at) { return std::rint(16 * normal(at)) / 16; }};
  return kind;
}

const RowKind& sparse() {
  static constexpr RowKind kind{"sparse", [](const Position& at) {
                                  return is_chosen(at) || draw(at.random, 0) % at.length < 3 ? normal(at) : 0;
                                }};
  return kind;
}

double ordinary_value(const Position& at) {
  if (!(at.row % 3 == 2 ? is_chosen(at) : is_last(at))) return normal(at) + noise(at.of_row) / 2;
  return at.row % 3 == 1 ? std::sqrt(real(at.length)) : 1 + std::log(real(at.length));
}

std::size_t hard_rows() { return kinds.size() + 1; }

double hard_value(const Position& at) {
  // The kind that is masked comes as row 2, and then as rows 0 and 1, for its three forms.
  Position own = at;
  const std::size_t kind = 1 + at.row % hard_rows();
  if (kind >= kinds.size()) own.row = kind - kinds.size();
  return kinds.at(kind < kinds.size() ? kind : masked).value(own);
}

Tensor tensor_of(const TensorSpec& spec, double (*value)(const Position&), std::uint64_t seed, std::size_t first_row,
                 int threads) {
  Tensor tensor(spec);
  const std::size_t length = spec.shape.empty() ? 1 : spec.shape.back();
  const std::size_t rows = tensor.size() / length;
  // An overflow would leave little but NaN in so small a range.
  const double limit = spec.type.is_small_float() ? to_double(spec.type, spec.type.format.max_finite()) : HUGE_VAL;
  const std::size_t share = (1 << 18) / length + 1;
  parallel_for(threads, (rows + share - 1) / share, [&](std::uint64_t item) {
    Draws draws(draw(seed, item));
    for (std::size_t row = item * share; row < std::min(rows, (item + 1) * share); ++row) {
      const std::uint64_t of_row = draws.next();
      for (std::size_t column = 0; column < length; ++column) {
        const double own = value({first_row + row, column, length, draws.next(), of_row});
        tensor.set_bits(row * length + column, nearest_bits(spec.type.format, std::clamp(own, -limit, limit)));
      }
    }
  });
  return tensor;
}

Tensor with_few_rows(Tensor tensor) {
  const std::size_t length = tensor.shape().empty() ? 1 : tensor.shape().back();
  const std::size_t rows = tensor.size() / length;
  for (std::size_t row = 0; row + 1 < rows; ++row) {
    if (draw(rows, row) % rows < 64) continue;
    std::fill_n(tensor.data() + row * length * tensor.type().bytes(), length * tensor.type().bytes(), std::byte{0});
  }
  return tensor;
}

Tensor made_finite(Tensor tensor) {
  for (std::size_t i = 0; i < tensor.size() && tensor.type().is_floating(); ++i) {
    if (!tensor.type().format.is_finite(tensor.bits(i))) tensor.set_bits(i, 0);
  }
  return tensor;
}

Tensor magnitudes_of(Tensor tensor) {
  for (std::size_t i = 0; i < tensor.size(); ++i)
    tensor.set_bits(i, tensor.bits(i) & tensor.type().format.magnitude_mask());
  return tensor;
}

Tensor patterns_of(const TensorSpec& spec, std::size_t first) {
  Tensor tensor(TensorSpec(spec.type.bits <= 16 ? spec.type : F16::type, spec.shape));
  for (std::size_t i = 0; i < tensor.size(); ++i) tensor.set_bits(i, (first + i) & tensor.type().mask());
  return converted(std::move(tensor), spec.type);
}

}  // namespace halfcheck::verify::formula
