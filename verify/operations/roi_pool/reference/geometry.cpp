#include "verify/operations/roi_pool/reference/geometry.hpp"

#include <algorithm>
#include <cstdlib>
#include <optional>

#include "verify/operations/roi_pool/reference/dyadic.hpp"
#include "verify/operations/roi_pool/reference/oracle.hpp"
#include "verify/system/parallel.hpp"

namespace halfcheck::verify::roi_pool {
namespace {

/// In rising order of trouble.
enum class Reach : std::uint8_t { ordinary, large, far, invalid };

class Cutter {
 public:
  Cutter(const Model& model, double scale)
      : faults_(model.faults),
        corners_(format_of(model.contract.geometry)),
        format_(format_of(edges_of(model.contract))) {
    scale_ = as_corner(model.contract.scale_via_float ? Dyadic::of(scale).rounded(binary32) : Dyadic::of(scale));
  }

  Reach cut(const Dyadic& from, const Dyadic& to, int cells, std::span<Span> spans) const {
    const Dyadic scaled_from = as_corner(from * scale_);
    const Dyadic scaled_to = as_corner(to * scale_);
    if (!scaled_from.finite || !scaled_to.finite) return Reach::invalid;
    if (std::max(scaled_from.top(), scaled_to.top()) > farthest_corner_bits + 1) return Reach::far;
    const std::int64_t start = corner(scaled_from);
    const std::int64_t end = corner(scaled_to);
    const std::int64_t reach = std::max(std::abs(start), std::abs(end));
    if (reach > std::int64_t{1} << farthest_corner_bits) return Reach::far;

    const std::int64_t length = std::max<std::int64_t>(end - start + (faults_.excludes_end ? 0 : 1), 1);
    const auto bins = static_cast<std::int64_t>(spans.size());
    const Dyadic step = format_ ? rounded(whole(length) / whole(bins)) : Dyadic{};
    if (!rounded(whole(bins) * step).finite) return Reach::invalid;
    const auto clipped = [&](Wide edge) {
      return static_cast<int>(std::clamp<std::int64_t>(start + static_cast<std::int64_t>(edge), 0, cells));
    };
    spans.front().begin = clipped(0);
    for (std::int64_t i = 1; i <= bins; ++i) {
      // An exact edge keeps only its whole part, and whether anything is left over.
      const auto numerator = static_cast<std::uint64_t>(format_ ? 0 : length) * i;
      const Dyadic edge =
          format_ ? rounded(whole(i) * step) : Dyadic{numerator / bins * 2 + (numerator % bins != 0 ? 1 : 0), -1};
      spans[i - 1].end = clipped(faults_.floors_edges ? edge.floor() : edge.ceiling());
      if (i < bins) spans[i].begin = clipped(edge.floor());
    }
    return reach < 1 << 29 ? Reach::ordinary : Reach::large;
  }

 private:
  Dyadic rounded(const Dyadic& value) const { return format_ ? value.rounded(*format_) : value; }
  Dyadic as_corner(const Dyadic& value) const { return corners_ ? value.rounded(*corners_) : value; }
  Dyadic whole(std::int64_t count) const { return rounded({static_cast<Wide>(count)}); }
  std::int64_t corner(const Dyadic& scaled) const {
    const bool is_tie_above_even = scaled.is_multiple(-1) && scaled.floor() % 2 == 0;
    const bool goes_down = faults_.truncates_corners || (faults_.corners_to_even && is_tie_above_even);
    const auto magnitude = static_cast<std::int64_t>(goes_down ? scaled.floor() : (scaled.floor(-1) + 1) / 2);
    return scaled.negative ? -magnitude : magnitude;
  }

  Faults faults_;
  std::optional<Format> corners_;
  std::optional<Format> format_;  // of the edges
  Dyadic scale_;
};

int image_of(const Dyadic& index, int images) {
  if (!index.finite || index.top() > 31) return -1;
  const auto whole = static_cast<int>(index.floor());
  return whole >= images || (index.negative && whole != 0) ? -1 : whole;
}

void drop_last(std::span<Span> spans) {
  for (Span& span : spans) span.end -= span.size() > 1 ? 1 : 0;
}

}  // namespace

Box cut_into_bins(const Problem& problem, const Model& model, int roi, std::span<Span> spans) {
  const RoiPoolShape& shape = problem.shape;
  const auto field = [&](int k) { return Dyadic::of(problem.boxes.type().format, problem.box_bits(roi, k)); };
  const std::span<Span> rows = spans.first(shape.pooled_height);
  const std::span<Span> columns = spans.subspan(shape.pooled_height);
  const Cutter cutter(model, problem.scale_of(roi));
  const int image = image_of(field(0), shape.images);
  Reach reach = image < 0 ? Reach::invalid
                          : std::max(cutter.cut(field(2), field(4), shape.height, rows),
                                     cutter.cut(field(1), field(3), shape.width, columns));
  if (reach == Reach::far && !model.invalid_boxes_are_empty) {
    reach = exact_spans(problem, model, roi, spans) ? Reach::large : Reach::invalid;
  }
  if (reach >= Reach::far) {
    std::ranges::fill(spans, Span{});
    return {.image = image, .judged = model.invalid_boxes_are_empty};
  }
  if (model.faults.drops_last_row) drop_last(rows);
  if (model.faults.drops_last_column) drop_last(columns);
  return {.image = model.faults.first_image_only ? 0 : image, .ordinary = reach == Reach::ordinary};
}

Window window_of(const Problem& problem, const Model& model, Bin bin) {
  std::vector<Span> spans(problem.shape.pooled_height + problem.shape.pooled_width);
  const Box box = cut_into_bins(problem, model, bin.roi, spans);
  return {box.judged, box.image, spans[bin.row], spans[problem.shape.pooled_height + bin.column]};
}

Windows::Windows(const Problem& problem, const Model& model, int threads)
    : rows_(problem.shape.pooled_height),
      sides_(rows_ + problem.shape.pooled_width),
      boxes_(problem.shape.rois),
      spans_(boxes_.size() * sides_) {
  constexpr std::size_t batch = 1024;
  parallel_for(threads, (boxes_.size() + batch - 1) / batch, [&](std::uint64_t number) {
    for (std::size_t roi = number * batch; roi < std::min(boxes_.size(), (number + 1) * batch); ++roi) {
      boxes_[roi] =
          cut_into_bins(problem, model, static_cast<int>(roi), std::span(spans_).subspan(roi * sides_, sides_));
    }
  });
}

}  // namespace halfcheck::verify::roi_pool
