#include "verify/tensor/formula/judge.hpp"

#include <fmt/format.h>

#include <mutex>
#include <span>

#include "verify/scalar/tally/verdict.hpp"
#include "verify/system/parallel.hpp"

namespace halfcheck::verify::formula {
namespace {

constexpr std::size_t work_item = 1 << 16;

/// The distance between the numbers of a format near `value`.
double spacing_at(Format format, double value) {
  const double binade = std::bit_cast<double>(std::bit_cast<std::uint64_t>(value) & binary64.infinity());
  if (format == binary16) return std::max(binade, 0x1p-14) * 0x1p-10;
  return std::max(binade, 0x1p-126) * (format == bfloat16 ? 0x1p-7 : 0x1p-23);
}

/// The share of the radius that is needed to explain `got`. Up to 1 is right. A zero may have either sign.
[[gnu::always_inline]] inline double share_of(Ball ball, const Cell& got, Type type, bool is_gradient) {
  if (ball.is_unknown()) return 0;
  // Which of an infinity and NaN a gradient becomes depends on the form of the derivative.
  if (!std::isfinite(ball.value) && is_gradient) return std::isfinite(got.value) ? HUGE_VAL : 0;
  if (!std::isfinite(ball.value))
    return got.value == ball.value || (std::isnan(got.value) && std::isnan(ball.value)) ? 0 : HUGE_VAL;
  if (ball.radius == 0) return nearest(type, ball.value) == got.value ? 0 : HUGE_VAL;
  const double gap = got.value == 0 ? std::abs(ball.value) - (got.high - got.low)
                                    : std::max(got.low - ball.value, ball.value - got.high);
  if (std::isnan(gap)) return HUGE_VAL;
  return gap <= 0 ? 0 : gap / ball.radius;
}

Mark mark_of(Ball ball, const Cell& got, double share, Mark if_inside) {
  if (share > 1) return Mark::wrong;
  return std::isnan(ball.value) && std::isnan(got.value) ? Mark::right : if_inside;
}

struct Errors {
  double absolute = 0;
  double ulps = 0;
  double share = 0;
  std::uint64_t pinned = 0;
  std::uint64_t not_finite = 0;
  std::array<std::uint64_t, histogram_bins> misrounded{};

  [[gnu::always_inline]] void add(Format format, Ball ball, double got, double used, Mark mark) {
    const double spacing = spacing_at(format, ball.value);
    const double distance = std::abs(got - ball.value);
    pinned += mark != Mark::unjudged && 2 * ball.radius <= spacing ? 1 : 0;
    if (!std::isfinite(distance) || ball.is_unknown()) {
      not_finite += mark == Mark::wrong && !std::isfinite(got) ? 1 : 0;
      misrounded.back() += mark == Mark::wrong ? 1 : 0;
      return;
    }
    absolute = std::max(absolute, distance);
    if (distance > ulps * spacing) ulps = distance / spacing;
    if (used == 0) return;
    if (std::isfinite(used)) share = std::max(share, used);
    ++misrounded.at(Verdict{.ulp = static_cast<float>(distance / spacing)}.bin());
  }

  void add_to(Marks& marks) const {
    marks.max_error = std::max(marks.max_error.value_or(0), absolute);
    marks.max_ulp = std::max(marks.max_ulp.value_or(0), ulps);
    marks.max_bound_used = std::max(marks.max_bound_used.value_or(0), share);
    marks.pinned = marks.pinned.value_or(0) + pinned;
    marks.not_finite += not_finite;
    std::vector<std::uint64_t>& histogram = marks.misrounded->histogram;
    std::ranges::transform(histogram, misrounded, histogram.begin(), std::plus{});
  }
};

}  // namespace

Type narrowest_type(const std::vector<Tensor>& arguments, const std::vector<Type>& results) {
  Type narrowest = F32::type;
  const auto consider = [&](Type type) {
    if (type.is_floating() && type.bits < narrowest.bits) narrowest = type;
  };
  for (const Tensor& tensor : arguments) consider(tensor.type());
  std::ranges::for_each(results, consider);
  return narrowest;
}

Judge::Judge(std::shared_ptr<const Problem> problem, const Precision& precision, int threads)
    : problem_(std::move(problem)),
      precision_(precision),
      threads_(threads),
      oracle_(problem_->formula, problem_->arguments) {
  const auto& [formula, arguments, types] = *problem_;
  for (std::size_t k = 0; k < formula.results.size(); ++k) {
    expected_.push_back({types.at(k),
                         k + formula.gradients.size() >= formula.results.size(),
                         evaluate(formula, formula.results[k], arguments, precision, types[k], threads),
                         {}});
    find_unjudged(formula.nodes[formula.results[k]], expected_.back());
  }
}

/// Any ball around a result near zero holds zero. That tells nothing only if the ball is wide beside the rest of its
/// row.
void Judge::find_unjudged(const Node& node, Expected& expected) const {
  const std::vector<Ball>& balls = expected.balls;
  expected.if_inside.resize(balls.size());
  const std::size_t row =
      node.shape.empty() || node.shape.back() < 8 ? std::min<std::size_t>(balls.size(), 64) : node.shape.back();
  const std::size_t piece = std::max<std::size_t>(work_item / row, 1) * row;
  parallel_for(threads_, (balls.size() + piece - 1) / piece, [&](std::uint64_t item) {
    for (std::size_t first = item * piece; first < std::min(balls.size(), (item + 1) * piece); first += row) {
      const std::size_t end = std::min(balls.size(), first + row);
      double largest = 0;
      for (std::size_t i = first; i < end; ++i)
        largest = std::max(largest, balls[i].is_ordinary() ? std::abs(balls[i].value) : 0);
      const double wide = std::max({largest / 16, spacing_at(expected.type.format, 0), 0x1p-100});
      for (std::size_t i = first; i < end; ++i) {
        if (balls[i].is_unknown() || (balls[i].radius > wide && balls[i].has_open_sign() && balls[i].value != 0))
          expected.if_inside[i] = Mark::unjudged;
      }
    }
  });
}

Marks Judge::marks(const Outputs& outputs) const {
  Marks marks{.misrounded = Misrounded{std::vector<std::uint64_t>(histogram_bins)}};
  std::mutex mutex;
  for (std::size_t k = 0; k < expected_.size(); ++k) {
    const Expected& expected = expected_[k];
    const std::size_t size = expected.balls.size();
    marks.elements.resize(marks.elements.size() + size);
    const std::span<Mark> own = std::span(marks.elements).last(size);
    parallel_for(threads_, (size + work_item - 1) / work_item, [&](std::uint64_t item) {
      const Type type = expected.type;
      const bool is_gradient = expected.is_gradient;
      // Local copies, since a mark that is written could alias anything else.
      const Ball* const balls = expected.balls.data();
      const Mark* const if_inside = expected.if_inside.data();
      const Values results(outputs.at(k));
      Mark* const out = own.data();
      Errors errors;
      for (std::size_t i = item * work_item, end = std::min(size, i + work_item); i < end; ++i) {
        const Ball ball = balls[i];
        const Cell got = results.cell(i);
        const double share = share_of(ball, got, type, is_gradient);
        const Mark mark = out[i] = mark_of(ball, got, share, if_inside[i]);
        errors.add(type.format, ball, got.value, share, mark);
      }
      const std::scoped_lock lock(mutex);
      errors.add_to(marks);
    });
  }
  return marks;
}

std::pair<std::size_t, std::size_t> Judge::place_of(std::size_t element) const {
  std::size_t k = 0;
  for (; element >= expected_.at(k).balls.size(); ++k) element -= expected_[k].balls.size();
  return {k, element};
}

Mark Judge::oracle_mark(const Outputs& outputs, std::size_t element) {
  const auto [k, index] = place_of(element);
  const Expected& expected = expected_[k];
  const Ball ball = expected.balls[index];
  if (ball.is_ordinary() || ball.radius == 0) {
    const double exact = oracle_.value(problem_->formula.results[k], index);
    const bool agrees = exact == ball.value || (std::isnan(exact) && std::isnan(ball.value)) ||
                        std::abs(exact - ball.value) <= ball.radius;
    if (!agrees)
      throw std::logic_error(
          fmt::format("halfcheck's own fault: the reference has {} within {} where the oracle has {}", ball.value,
                      ball.radius, exact));
  }
  const Cell got = cell_of(expected.type, outputs[k].bits(index));
  return mark_of(ball, got, share_of(ball, got, expected.type, expected.is_gradient), expected.if_inside[index]);
}

Witness Judge::describe(const Outputs& outputs, std::size_t element) const {
  const auto [k, index] = place_of(element);
  const Type type = expected_[k].type;
  const Ball ball = expected_[k].balls[index];
  const Extents& shape = problem_->formula.nodes[problem_->formula.results[k]].shape;
  Extents place(shape.size());
  for (std::size_t axis = shape.size(), rest = index; axis-- > 0; rest /= shape[axis]) place[axis] = rest % shape[axis];
  const Formula& formula = problem_->formula;
  std::string of_result = expected_.size() == 1 ? "" : fmt::format(" of result {}", k);
  if (expected_[k].is_gradient) of_result = " of " + formula.gradients[k + formula.gradients.size() - expected_.size()];
  Witness witness{.got = show(type, outputs[k].bits(index)),
                  .want = show(type, nearest_bits(type.format, ball.value)),
                  .place = fmt::format("element {}{}, bound {:.2g}", shape_text(place), of_result, ball.radius)};
  for (const Tensor& tensor : problem_->arguments) {
    const bool is_aligned = tensor.shape().size() <= shape.size() &&
                            std::equal(tensor.shape().rbegin(), tensor.shape().rend(), shape.rbegin());
    if (is_aligned) witness.inputs.push_back(show(tensor.type(), tensor.bits(index % tensor.size())));
  }
  return witness;
}

std::uint64_t Judge::just_outside(std::size_t element) const {
  const Format format = expected_.front().type.format;
  const Ball ball = expected_.front().balls[element];
  if (!std::isfinite(ball.value)) return 0;
  const std::uint64_t outermost =
      nearest_bits(format, std::copysign(std::abs(ball.value) + ball.radius * margin, ball.value));
  return format.is_finite(outermost) ? outermost + 1 : format.canonical_nan();
}

TensorCase case_of(const std::shared_ptr<Judge>& judge) {
  const Problem& problem = judge->problem();
  TensorCase made = judged_by(judge);
  made.just_outside = std::bind_front(&Judge::just_outside, judge);
  std::size_t longest = 1;
  for (const Node& node : problem.formula.nodes) {
    if (is_reduction(node.step)) longest = std::max(longest, problem.formula.nodes[node.operands[0]].shape.back());
  }
  made.resampled = std::clamp<std::size_t>(1024 / longest, 1, made.resampled);  // each takes the oracle a whole row
  for (std::size_t k = 0; k < problem.result_types.size(); ++k)
    made.outputs.push_back({{problem.result_types[k], problem.formula.nodes[problem.formula.results.at(k)].shape}});
  return made;
}

}  // namespace halfcheck::verify::formula
