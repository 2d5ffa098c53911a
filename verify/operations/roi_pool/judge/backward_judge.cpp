#include "verify/operations/roi_pool/judge/backward_judge.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <mutex>
#include <utility>

#include <fmt/format.h>

#include "verify/operations/roi_pool/reference/dyadic.hpp"
#include "verify/operations/roi_pool/reference/oracle.hpp"
#include "verify/system/parallel.hpp"
#include "verify/tensor/values.hpp"

namespace halfcheck::verify::roi_pool {
namespace {

constexpr std::size_t most_terms_shown = 6;
constexpr std::size_t cells_diagnosed = 64;

Format accumulation_of(Format format) { return format == binary64 ? binary64 : binary32; }

/// The gradients of one cell. The finite ones are summed as two doubles, whose own error is of the second order.
class Sum {
 public:
  void add(double term) {
    ++count_;
    if (!std::isfinite(term)) {
      special_ += term;
      return;
    }
    const double sum = high_ + term;
    const double part = sum - high_;
    low_ += (high_ - (sum - part)) + (term - part);
    high_ = sum;
    magnitude_ += std::abs(term);
  }

  bool is_empty() const { return count_ == 0; }
  double value() const { return std::isfinite(special_) ? high_ + low_ : special_; }

  /// For sums held in `accumulator`. The last factor covers the roundings made here.
  double bound(Format accumulator) const {
    if (count_ < 2) return 0;
    const double depth = static_cast<double>(count_ - 1) / static_cast<double>(2 * accumulator.min_normal());
    return depth >= 1 ? HUGE_VAL : magnitude_ * (depth / (1 - depth) * (1 + 0x1p-20));
  }

  /// Where some order of additions might overflow, none can be called wrong.
  bool can_be_judged(Format accumulator) const {
    return count_ < 2 || magnitude_ + bound(accumulator) <= value_of(accumulator, accumulator.max_finite());
  }

  bool admits(Format format, double allowed, std::uint64_t got) const {
    if (format.is_nan(got) || std::isnan(special_)) return format.is_nan(got) && std::isnan(special_);
    const auto end = [&](double offset) {
      return rank_of(format, nearest_bits(format, special_ == 0 ? high_ + (low_ + offset) : special_));
    };
    return end(-allowed) <= rank_of(format, got) && rank_of(format, got) <= end(allowed);
  }

  Mark mark(Format format, std::uint64_t got) const {
    if (count_ < 2 && special_ == 0) return value_of(format, got) == high_ ? Mark::right : Mark::wrong;
    if (!can_be_judged(accumulation_of(format))) return Mark::unjudged;
    return admits(format, bound(accumulation_of(format)), got) ? Mark::right : Mark::wrong;
  }

  /// NaN if either side is not finite.
  double ulp_error(Format format, std::uint64_t got) const {
    if (!format.is_finite(got) || !std::isfinite(value())) return NAN;
    const double error = std::abs((value_of(format, got) - high_) - low_);
    const auto binade = std::bit_cast<double>(std::bit_cast<std::uint64_t>(value()) & binary64.infinity());
    return error / std::max(binade, value_of(format, format.min_normal())) * static_cast<double>(format.min_normal());
  }

 private:
  double high_ = 0;
  double low_ = 0;
  double magnitude_ = 0;
  double special_ = 0;
  std::uint64_t count_ = 0;
};

std::uint64_t count_if_not_finite(Mark mark, Format format, std::uint64_t got) {
  return mark == Mark::wrong && !format.is_finite(got) ? 1 : 0;
}

Sum sum_of(Format format, const std::vector<std::uint64_t>& terms) {
  Sum sum;
  for (const std::uint64_t term : terms) sum.add(value_of(format, term));
  return sum;
}

}  // namespace

BackwardJudge::BackwardJudge(std::shared_ptr<const Problem> problem, const Windows& windows, Gradients gradients,
                             int threads)
    : problem_(std::move(problem)),
      gradients_(std::move(gradients)),
      threads_(threads),
      rois_of_(problem_->shape.images),
      known_images_(problem_->shape.images, true) {
  bool went_astray = false;
  for (int roi = 0; roi < problem_->shape.rois; ++roi) {
    const Box& box = windows.box(roi);
    if (box.image >= 0) rois_of_[box.image].push_back(roi);
    if (box.judged) continue;
    if (box.image >= 0) {
      if (!gradients_.argmax_is_given) known_images_[box.image] = false;
      continue;
    }
    // A gradient for an image that does not exist may have landed anywhere.
    went_astray = went_astray || !gradients_.argmax_is_given;
    for (std::size_t i = problem_->first_output(roi, 0); i < problem_->first_output(roi + 1, 0); ++i) {
      went_astray = went_astray || gradients_.argmax.bits(i) != I32::type.mask();
    }
  }
  if (went_astray) known_images_.assign(known_images_.size(), false);
}

template <class Visit>
void BackwardJudge::for_each_gradient(std::size_t plane, Visit visit) const {
  const std::size_t channels = problem_->shape.channels;
  const std::size_t cells = problem_->cells();
  for (const int roi : rois_of_[plane / channels]) {
    const std::size_t first = problem_->first_output(roi, static_cast<int>(plane % channels));
    for (std::size_t element = first; element < first + problem_->bins(); ++element) {
      const std::uint64_t cell = gradients_.argmax.bits(element);
      if (cell < cells) visit(cell, gradients_.values.bits(element));
    }
  }
}

std::vector<std::uint64_t> BackwardJudge::terms_of(std::size_t element) const {
  std::vector<std::uint64_t> terms;
  const std::size_t wanted = element % problem_->cells();
  for_each_gradient(element / problem_->cells(), [&](std::size_t cell, std::uint64_t bits) {
    if (cell == wanted) terms.push_back(bits);
  });
  return terms;
}

Marks BackwardJudge::marks(const Outputs& outputs) const {
  const Format format = gradients_.values.type().format;
  const std::size_t cells = problem_->cells();
  Marks marks{.elements = std::vector(problem_->inputs(), Mark::unjudged), .max_ulp = 0};
  const std::size_t planes = marks.elements.empty() ? 0 : marks.elements.size() / cells;
  const std::size_t runs = std::min<std::size_t>(planes, 4 * threads_);
  std::mutex mutex;
  parallel_for(threads_, runs, [&](std::uint64_t run) {
    // Most cells get no gradient, so they hold only the number of their sum; number 0 stays empty.
    std::vector<std::uint32_t> numbers;
    std::vector<Sum> sums;
    double worst = 0;
    std::uint64_t not_finite = 0;
    for (std::size_t plane = run * planes / runs; plane < (run + 1) * planes / runs; ++plane) {
      if (!is_known(plane)) continue;
      numbers.assign(cells, 0);
      sums.assign(1, Sum{});
      for_each_gradient(plane, [&](std::size_t cell, std::uint64_t bits) {
        if (numbers[cell] == 0) numbers[cell] = static_cast<std::uint32_t>(sums.size());
        (numbers[cell] == sums.size() ? sums.emplace_back() : sums[numbers[cell]]).add(value_of(format, bits));
      });
      for (std::size_t cell = 0; cell < cells; ++cell) {
        const std::uint64_t got = outputs[0].bits(plane * cells + cell);
        const Sum& sum = sums[numbers[cell]];
        Mark& mark = marks.elements[plane * cells + cell] = Mark::right;
        if (sum.is_empty() && got == 0) continue;
        mark = sum.mark(format, got);
        worst = std::max(worst, sum.ulp_error(format, got));
        not_finite += count_if_not_finite(mark, format, got);
      }
    }
    const std::scoped_lock lock(mutex);
    marks.max_ulp = std::max(*marks.max_ulp, worst);
    marks.not_finite += not_finite;
  });
  return marks;
}

Mark BackwardJudge::oracle_mark(const Outputs& outputs, std::size_t element) const {
  const Type type = gradients_.values.type();
  const std::vector<std::uint64_t> terms = terms_of(element);
  const Sum sum = sum_of(type.format, terms);
  if (!is_known(element / problem_->cells()) || !sum.can_be_judged(accumulation_of(type.format))) return Mark::unjudged;
  const bool right = is_rounded_sum(type, terms, sum.bound(accumulation_of(type.format)), outputs[0].bits(element));
  return right ? Mark::right : Mark::wrong;
}

Witness BackwardJudge::describe(const Outputs& outputs, std::size_t element) const {
  const Type type = gradients_.values.type();
  const RoiPoolShape& shape = problem_->shape;
  const std::vector<std::uint64_t> terms = terms_of(element);
  const Sum sum = sum_of(type.format, terms);
  const std::size_t plane = element / problem_->cells();
  const std::size_t cell = element % problem_->cells();
  Witness witness{
      .got = show(type, outputs[0].bits(element)),
      .want = show(type, nearest_bits(type.format, sum.value())),
      .place = fmt::format("image {}, channel {}, row {}, column {}, with {} gradient{} and a bound of {:.3g}",
                           plane / shape.channels, plane % shape.channels, cell / shape.width, cell % shape.width,
                           terms.size(), terms.size() == 1 ? "" : "s", sum.bound(accumulation_of(type.format)))};
  if (terms.size() > most_terms_shown) return witness;
  for (const std::uint64_t term : terms) witness.inputs.push_back(show(type, term));
  return witness;
}

GradientFaults BackwardJudge::faults(const Outputs& outputs) const {
  const std::vector<Mark> marks = this->marks(outputs).elements;
  std::vector<WrongCell> cells;
  for (auto wrong = std::ranges::find(marks, Mark::wrong); cells.size() < cells_diagnosed && wrong != marks.end();
       wrong = std::find(wrong + 1, marks.end(), Mark::wrong)) {
    cells.push_back({terms_of(wrong - marks.begin()), outputs[0].bits(wrong - marks.begin())});
  }
  return GradientFaults::of(gradients_.values.type().format, cells);
}

TensorCase case_of(const std::shared_ptr<const BackwardJudge>& judge) {
  TensorCase made = judged_by(judge);
  made.name = judge->problem().name;
  made.outputs = {{{judge->gradients().values.type(), input_shape(judge->problem().shape)}}};
  return made;
}

}  // namespace halfcheck::verify::roi_pool
