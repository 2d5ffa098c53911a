// torchvision's ROI align. Bilinear interpolation is written as a sum with hat weights over the three nearest cells
// along each axis, which is the same function, and covers a sample that rounding moves into the next cell.
#include <algorithm>
#include <cmath>

#include "verify/numbers/seeded.hpp"
#include "verify/operations/formula/built_in.hpp"

namespace halfcheck::verify::roi_align {
namespace {

using formula::Ball;
using formula::Call;
using formula::Step;
using formula::Term;

constexpr std::size_t taps = 3;

struct Geometry {
  explicit Geometry(const Call& call)
      : boxes(call.tensors[1]),
        scale(std::get<double>(call.parameters[1])),
        ratio(std::get<int>(call.parameters[2])),
        is_aligned(std::get<bool>(call.parameters[3])) {}

  /// The samples in each bin of a box, along x (0) or y (1). NaN if right kernels may differ on that.
  double samples(std::size_t box, std::size_t axis, double bins) const {
    const double start = boxes[5 * box + 1 + axis] * scale;
    const double end = boxes[5 * box + 3 + axis] * scale;
    if (!(std::abs(start) + std::abs(end) < 0x1p18) || boxes[5 * box] < 0 ||
        boxes[5 * box] != std::floor(boxes[5 * box]))
      return NAN;
    if (ratio > 0) return ratio;
    const auto is_exact = [](double value) { return value == static_cast<float>(value); };
    const double offset = is_aligned ? 0.5 : 0;
    const bool rounds =
        !std::ranges::all_of(std::array{scale, start, end, start - offset, end - offset, end - start}, is_exact);
    const double error = rounds ? 0x1p-21 * (std::abs(start) + std::abs(end) + 1) : 0;
    const auto count = [&](double length) {
      return std::max(std::ceil(static_cast<float>((is_aligned ? length : std::max(length, 1.0)) / bins)), 0.0F);
    };
    return count(end - start - error) == count(end - start + error) ? count(end - start) : NAN;
  }

  Values boxes;
  double scale;
  int ratio;
  bool is_aligned;
};

/// Along one axis. `cells` and `weights` have the shape (boxes, bins, samples x taps).
struct Samples {
  Term cells;
  Term weights;  ///< Unknown, which leaves the box unjudged, where its count is in doubt.
  Term count;    ///< At least one.
};

Samples samples_along(std::size_t axis, int bins, std::size_t extent, Term boxes, const Call& call) {
  formula::Formula& graph = *boxes.formula;
  const Geometry geometry(call);
  const std::size_t box_count = boxes.shape()[0];
  std::vector<double> counts(box_count);
  std::vector<double> is_certain(box_count);
  for (std::size_t box = 0; box < box_count; ++box) {
    const double count = geometry.samples(box, axis, bins);
    const double length =
        std::abs(geometry.boxes[5 * box + 3 + axis] - geometry.boxes[5 * box + 1 + axis]) * geometry.scale;
    // Samples that are close enough reach every cell which the box may touch.
    counts[box] = !std::isnan(count) ? count : (length < 0x1p18 ? std::floor(length / bins) + 2 : 1);
    is_certain[box] = std::isnan(count) ? 0 : 1;
  }
  const auto most = static_cast<std::size_t>(std::max(std::ranges::max(counts), 1.0));
  const Extents by_box{box_count, 1, 1, 1};
  const auto number = [&](double value) { return constant(boxes, value); };
  const auto greater = [&](Term a, double b) { return apply(Step::maximum, {a, number(b)}); };
  const auto corner = [&](std::size_t column) {
    const Term scaled = reshape(slice(boxes, 1, column + axis, 1), by_box) * geometry.scale;
    return geometry.is_aligned ? scaled + -0.5 : scaled;
  };
  const Term start = corner(1);
  const Term bin = (geometry.is_aligned ? corner(3) - start : greater(corner(3) - start, 1)) / number(bins);
  const Term count = table(graph, by_box, counts);
  const Term divisor = greater(count, 1);
  const Term sample = counting(graph, {most, 1});
  const Term place = named("the sample points", start + counting(graph, {static_cast<std::size_t>(bins), 1, 1}) * bin +
                                                    (sample + 0.5) * bin / divisor);
  const auto last = static_cast<double>(extent - 1);
  const Term clamped = -greater(-greater(place, 0), -last);
  const Term is_outside =
      apply(Step::maximum, {apply(Step::less, {place, number(-1)}), apply(Step::less, {number(last + 1), place})});

  std::vector<double> nearest;
  for (const Ball ball : evaluate(formula::Plan(graph, clamped.id, {}, F32::type), call.tensors, 1))
    nearest.push_back(ball.is_ordinary() ? std::rint(ball.value) : 0);
  const Term cells = table(graph, clamped.shape(), nearest) + table(graph, {taps}, {-1, 0, 1});
  const Term hat = named("the weights", greater(1 - apply(Step::abs, {clamped - cells}), 0));
  const Term weights = apply(
      Step::select, {apply(Step::less, {sample, count}), apply(Step::select, {is_outside, number(0), hat}), number(0)});
  const Term certain = table(graph, by_box, is_certain);
  const Term known = apply(Step::select, {certain, weights, number(1) / certain});  // a quotient by zero is unknown
  const Extents shape{box_count, static_cast<std::size_t>(bins), most * taps};
  return {reshape(-greater(-greater(cells, 0), -last), shape), reshape(known, shape), divisor};
}

Term pooled(const std::vector<Term>& x, const Call& call) {
  const Extents map = x[0].shape();
  const auto [height, width] = std::get<std::pair<int, int>>(call.parameters[0]);
  if (height < 1 || width < 1) throw UsageError("the output's height and width must be 1 or more");
  const Samples ys = samples_along(1, height, map[2], x[1], call);
  const Samples xs = samples_along(0, width, map[3], x[1], call);
  const Extents rows = ys.cells.shape();
  const Extents columns = xs.cells.shape();
  const auto down = [&](Term term) { return reshape(term, {rows[0], rows[1], 1, rows[2], 1}); };
  const auto across = [&](Term term) { return reshape(term, {rows[0], 1, columns[1], 1, columns[2]}); };
  const Extents by_bin{rows[0], 1, rows[1], columns[1], rows[2] * columns[2]};

  std::vector<double> starts(rows[0]);
  for (std::size_t box = 0; box < rows[0]; ++box) {
    const double image = Values(call.tensors[1])[5 * box];
    starts[box] = image >= 0 && image < static_cast<double>(map[0]) ? std::floor(image) : static_cast<double>(map[0]);
  }
  formula::Formula& graph = *x[0].formula;
  const Term planes =
      (table(graph, {rows[0], 1, 1, 1, 1}, starts) * static_cast<double>(map[1]) + counting(graph, {map[1], 1, 1, 1})) *
      static_cast<double>(map[2] * map[3]);
  const Term cells = reshape(down(ys.cells) * static_cast<double>(map[3]) + across(xs.cells), by_bin);
  const Term weights = reshape(named("the bilinear weights", weigh(down(ys.weights), across(xs.weights))), by_bin);
  const Term total = named("the sum of the samples", apply(Step::sum, {weigh(weights, take(x[0], planes + cells))}));
  return reshape(total, {rows[0], map[1], rows[1], columns[1]}) / (ys.count * xs.count);
}

/// The start and the length of a box along one axis. The kinds, in order: at the far corner, smaller than a cell,
/// empty, across either edge, on whole cells and perhaps outside the map, and then inside it.
std::pair<double, double> side_of(std::uint64_t kind, double extent, double longest, Draws& draws) {
  const auto share = [&] { return static_cast<double>(draws.below(1024)) / 1024; };
  const double length = kind == 1 ? share() : (kind == 2 ? 0 : longest * (0.25 + 0.75 * share()));
  const double inside = (extent - length) * (kind == 0 ? 1 - share() / 64 : share());
  if (kind == 3 || kind == 4) return {(kind == 3 ? 0 : extent) - length * share(), length};
  if (kind == 5) return {std::floor((extent + 6) * share()) - 3, std::ceil(length)};
  return {inside, length};
}

void arrange(const CaseRequest& request, Call& call) {
  const Extents& shape = request.shape;
  Draws draws(request.seed);
  const double scale = std::array{1.0, 0.25, 0.0625, 0.3}.at(draws.below(4));
  // A large output is there for its size, and one sample to a bin keeps it cheap.
  const bool is_large = shape[4] * shape[1] * shape[5] * shape[6] > 1 << 20;
  const int ratio = is_large ? 1 : std::array{2, -1, 1, 0}.at(draws.below(4));
  call.parameters = {std::pair{static_cast<int>(shape[5]), static_cast<int>(shape[6])}, scale, ratio,
                     draws.below(2) == 0};
  Tensor& boxes = call.tensors[1];
  const auto set = [&](std::size_t index, double value) {
    boxes.set_bits(index, nearest_bits(boxes.type().format, value));
  };
  for (std::size_t box = 0; box < shape[4]; ++box) {
    set(5 * box, static_cast<double>(box == 0 ? std::min<std::size_t>(shape[0], 257) - 1
                                              : draws.below(std::min<std::size_t>(shape[0], 257))));
    const std::uint64_t kind = box == 0 ? 0 : draws.below(8);
    for (const std::size_t axis : {0, 1}) {
      const double extent = std::min(static_cast<double>(shape[3 - axis]), 32768 * scale);
      // Each cell that an adaptive bin spans is a sample, so those stay small.
      const double longest = ratio > 0 ? extent : std::min(extent, 3.0 * static_cast<double>(shape[6 - axis]));
      const auto [start, length] = side_of(kind, extent, longest, draws);
      set(5 * box + 1 + axis, start / scale);
      set(5 * box + 3 + axis, (start + length) / scale);
    }
  }
}

}  // namespace

const TensorOperation& operation() {
  static const TensorOperation declared = formula::with_formula(
      {.name = "roi_align",
       .arguments = {{"input", {"images", "channels", "height", "width"}, true},
                     {.name = "boxes", .axes = {"boxes", "5"}, .is_weight = true, .is_index = true}},
       .parameters = {std::pair{1, 1}, 1.0, -1, false},
       .parameter_names = {"output_size", "spatial_scale", "sampling_ratio", "aligned"},
       .results = {{"output", {"boxes", "channels", "pooled height", "pooled width"}}},
       .axes = {{"images", 2, 16, {8, 12}, false},
                {"channels", 3, 2048, {32, 96, 320}},
                {"height", 9, 1024, {14, 38, 200}, false},
                {"width", 11, 1024, {14, 50, 336}, false},
                {"boxes", 4, 512, {100, 300, 1000}},
                {"pooled height", 2, 16, {7, 14, 28}, false},
                {"pooled width", 3, 16, {7, 14, 28}, false}},
       .real_shapes = {{2, 512, 64, 64, 2, 7, 7}, {2, 256, 14, 14, 336, 7, 7}, {2, 8, 200, 336, 16, 14, 14}},
       .view_shapes = {{2, 16, 16, 32, 4, 2, 7}, {3, 5, 9, 11, 4, 2, 3}},
       .repeated_shape = {2, 1, 28, 28, 32, 7, 7},  // its input and its output are equally large
       .options = {data_option("boxes", "One (image, x1, y1, x2, y2) to a row"),
                   data_option("rois", ""),
                   {"output_size", "H W", "Default: that of the output", Option::judge, Option::Takes::pair},
                   {"spatial_scale", "S", "", Option::judge},
                   {"sampling_ratio", "N", "Samples along each side of a bin. Default: one for each cell",
                    Option::judge},
                   {"aligned", "true|false", "Whether half a cell is taken off. Default: false", Option::judge,
                    Option::Takes::truth}},
       .usage = "--input X --boxes R --spatial-scale S --sampling-ratio N --aligned true --output Y"},
      operation,
      {.result = pooled,
       .arrange = arrange,
       .row_length = [](const Extents& shape) { return shape[2] * shape[3]; },
       .example = {2, 8, 16, 32, 16, 3, 4},
       .any_axes = "",
       .has_default_parameters = true});
  return declared;
}

}  // namespace halfcheck::verify::roi_align
