#include "verify/operations/roi_pool/reference/oracle.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>

#include "verify/numbers/exact.hpp"
#include "verify/numbers/value.hpp"
#include "verify/tensor/values.hpp"

namespace halfcheck::verify::roi_pool {
namespace {

using oracle::Exact;
using oracle::Integer;

Exact rounded_to(Type type, const Exact& value) {
  return oracle::decode(type, oracle::round_to_format(value, type.format, Rounding::nearest_even));
}

Exact exactly(double value) { return oracle::decode(F64::type, std::bit_cast<std::uint64_t>(value)); }

/// The geometry has no use for an infinity, so whatever is not finite becomes NaN.
Exact times(const Exact& a, const Exact& b) {
  if (!a.is_finite() || !b.is_finite()) return Exact::nan();
  return {.negative = a.negative != b.negative,
          .magnitude = a.magnitude * b.magnitude,
          .exponent = a.exponent + b.exponent};
}

/// A magnitude as a ratio of whole numbers.
struct Ratio {
  Integer numerator;
  Integer denominator;

  static Ratio of(const Exact& value) {
    return {value.magnitude << std::max(value.exponent, 0), Integer(1) << std::max(-value.exponent, 0)};
  }
  Integer floor() const { return numerator / denominator; }
  Integer ceiling() const { return (numerator + denominator - 1) / denominator; }
  Integer nearest_away() const { return (2 * numerator + denominator) / (2 * denominator); }
};

/// Far more bits than any format has, and then one that says whether anything is left.
Exact over(const Exact& a, const Exact& b) {
  if (!a.is_finite() || !b.is_finite()) return Exact::nan();
  constexpr int extra = 200;
  const Ratio ratio{a.magnitude << extra, b.magnitude};
  return {.magnitude = ratio.floor() + ratio.ceiling(), .exponent = a.exponent - b.exponent - extra - 1};
}

/// One side of one ROI.
class Side {
 public:
  Side(const Problem& problem, const Model& model, int roi, bool is_rows)
      : geometry_(edges_of(model.contract)),
        bins_(is_rows ? problem.shape.pooled_height : problem.shape.pooled_width),
        cells_(is_rows ? problem.shape.height : problem.shape.width) {
    const Exact given = exactly(problem.scale_of(roi));
    const RoiGeometry corners = model.contract.geometry;
    const Exact scale = rounded_in(corners, model.contract.scale_via_float ? rounded_to(F32::type, given) : given);
    const auto corner = [&](int field) -> std::optional<Integer> {
      const Exact scaled =
          rounded_in(corners, times(oracle::decode(problem.boxes.type(), problem.box_bits(roi, field)), scale));
      if (!scaled.is_finite()) return std::nullopt;
      const Integer magnitude = Ratio::of(scaled).nearest_away();
      if (model.invalid_boxes_are_empty && magnitude > Integer(1) << farthest_corner_bits) return std::nullopt;
      return scaled.negative ? -magnitude : magnitude;
    };
    const std::optional<Integer> start = corner(is_rows ? 2 : 1);
    const std::optional<Integer> end = corner(is_rows ? 4 : 3);
    if (!start || !end) return;
    start_ = *start;
    length_ = std::max<Integer>(*end - *start + 1, 1);
    valid_ = edge(bins_).has_value();
  }

  bool is_valid() const { return valid_; }
  Span span(int bin) const { return {clipped(edge(bin)->floor()), clipped(edge(bin + 1)->ceiling())}; }

 private:
  static Exact rounded_in(RoiGeometry geometry, const Exact& value) {
    const std::optional<Format> format = format_of(geometry);
    return format ? rounded_to(type_of(*format), value) : value;
  }
  Exact rounded(const Exact& value) const { return rounded_in(geometry_, value); }

  std::optional<Ratio> edge(int index) const {
    if (geometry_ == RoiGeometry::exact) return Ratio{length_ * index, bins_};
    const Exact step = rounded(over(rounded({.magnitude = length_}), rounded(Exact::whole(bins_))));
    const Exact product = rounded(times(rounded(Exact::whole(index)), step));
    return product.is_finite() ? std::optional(Ratio::of(product)) : std::nullopt;
  }

  int clipped(const Integer& offset) const { return std::clamp<Integer>(start_ + offset, 0, cells_).convert_to<int>(); }

  RoiGeometry geometry_;
  int bins_;
  int cells_;
  Integer start_;
  Integer length_;
  bool valid_ = false;
};

}  // namespace

bool exact_spans(const Problem& problem, const Model& model, int roi, std::span<Span> spans) {
  const Side rows(problem, model, roi, true);
  const Side columns(problem, model, roi, false);
  if (!rows.is_valid() || !columns.is_valid()) return false;
  const int first_column = problem.shape.pooled_height;
  for (int bin = 0; bin < first_column; ++bin) spans[bin] = rows.span(bin);
  for (int bin = 0; bin < problem.shape.pooled_width; ++bin) spans[first_column + bin] = columns.span(bin);
  return true;
}

Window exact_window(const Problem& problem, const Model& model, Bin bin) {
  const double image = std::trunc(to_double(problem.boxes.type(), problem.box_bits(bin.roi, 0)));
  const Side rows(problem, model, bin.roi, true);
  const Side columns(problem, model, bin.roi, false);
  const bool valid = image >= 0 && image < problem.shape.images && rows.is_valid() && columns.is_valid();
  if (!valid) return {.judged = model.invalid_boxes_are_empty};
  return {.image = static_cast<int>(image), .rows = rows.span(bin.row), .columns = columns.span(bin.column)};
}

Pooled exact_maximum(const Problem& problem, const RoiPoolContract& contract, const Window& window, int channel) {
  if (window.is_empty()) return {};
  const Format format = problem.input.type().format;
  Pooled best{contract.no_winner == RoiNoWinner::lowest ? format.lowest() : format.sign_mask() | format.infinity()};
  double greatest = to_double(format, best.bits);
  for (std::int64_t row = window.rows.begin; row < window.rows.end; ++row) {
    for (int column = window.columns.begin; column < window.columns.end; ++column) {
      const std::int64_t cell = row * problem.shape.width + column;
      const std::uint64_t bits = problem.input.bits(problem.first_input(window.image, channel) + cell);
      if (format.is_nan(bits) && contract.nan == RoiNan::propagate) return {bits, cell};
      const double value = value_of(format, bits);
      if (value > greatest) {
        greatest = value;
        best = {bits, cell};
      }
    }
  }
  return best;
}

bool is_rounded_sum(Type type, const std::vector<std::uint64_t>& terms, double bound, std::uint64_t got) {
  Exact sum;
  for (const std::uint64_t term : terms) sum = oracle::add(sum, oracle::decode(type, term), Rounding::nearest_even);
  if (sum.is_nan() || type.format.is_nan(got)) return sum.is_nan() && type.format.is_nan(got);
  const auto end = [&](double offset) {
    return rounded_to(type, sum.is_finite() ? oracle::add(sum, exactly(offset), Rounding::nearest_even) : sum);
  };
  const Exact value = oracle::decode(type, got);
  return oracle::relate(value, end(-bound)) != Relation::lt && oracle::relate(value, end(bound)) != Relation::gt;
}

}  // namespace halfcheck::verify::roi_pool
