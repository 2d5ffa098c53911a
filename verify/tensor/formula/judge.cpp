#include "verify/tensor/formula/judge.hpp"

#include <mutex>
#include <span>

#include "verify/system/parallel.hpp"
#include "verify/tensor/error_map.hpp"
#include "verify/tensor/formula/marking.hpp"

namespace halfcheck::verify::formula {
namespace {

constexpr std::size_t work_item = 1 << 16;

}  // namespace

Judge::Judge(std::shared_ptr<const Problem> problem, const Precision& precision, int threads)
    : problem_(std::move(problem)),
      precision_(precision),
      threads_(threads),
      oracle_(problem_->formula, problem_->arguments, threads) {
  const auto& [formula, arguments, types] = *problem_;
  for (std::size_t k = 0; k < formula.results.size(); ++k) {
    expected_.push_back(
        {types.at(k),
         problem_->is_gradient(k),
         evaluate(Plan(formula, formula.results[k], precision, types[k]).in_slabs(slab_size), arguments, threads),
         {}});
    find_unjudged(formula.nodes[formula.results[k]], expected_.back());
  }
}

void Judge::find_unjudged(const Node& node, Expected& expected) const {
  const std::vector<Ball>& balls = expected.balls;
  expected.if_inside.resize(balls.size());
  const std::size_t row = row_length_of(node);
  const std::size_t piece = std::max<std::size_t>(work_item / row, 1) * row;
  parallel_for(threads_, (balls.size() + piece - 1) / piece, [&](std::uint64_t item) {
    for (std::size_t first = item * piece; first < std::min(balls.size(), (item + 1) * piece); first += row) {
      const std::size_t end = std::min(balls.size(), first + row);
      double largest = 0;
      for (std::size_t i = first; i < end; ++i) largest = std::max(largest, size_in_row(balls[i]));
      for (std::size_t i = first; i < end; ++i)
        expected.if_inside[i] = mark_if_inside(balls[i], largest, expected.type.format);
    }
  });
}

Errors Judge::mark_range(const Expected& expected, const Tensor& output, std::size_t first, std::span<Mark> marks,
                         std::uint8_t* shares) {
  // Local copies, since a mark that is written could alias anything else.
  const Type type = expected.type;
  const bool is_gradient = expected.is_gradient;
  const Ball* const balls = expected.balls.data() + first;
  const Mark* const if_inside = expected.if_inside.data() + first;
  const Values results(output);
  Errors errors;
  for (std::size_t i = 0; i < marks.size(); ++i) {
    const Ball ball = balls[i];
    const Cell got = results.cell(first + i);
    const double share = share_of(ball, got, type, is_gradient);
    const Mark mark = marks[i] = mark_of(ball, got, share, if_inside[i]);
    if (share != 0) shares[i] = share_code(share);
    errors.add(type.format, ball, got.value, share, mark, errors.misrounded);
  }
  return errors;
}

Mark Judge::mark(const Outputs& outputs, std::size_t element) const {
  const std::size_t first = element / work_item * work_item;
  std::vector<Mark> marks(element - first + 1);
  std::vector<std::uint8_t> shares(marks.size());
  mark_range(expected_.front(), outputs.front(), first, marks, shares.data());
  return marks.back();
}

Marks Judge::marks(const Outputs& outputs) const {
  Marks marks{.misrounded = Misrounded{std::vector<std::uint64_t>(histogram_bins)}};
  std::mutex mutex;
  for (std::size_t k = 0; k < expected_.size(); ++k) {
    const Expected& expected = expected_[k];
    const std::size_t size = expected.balls.size();
    marks.elements.resize(marks.elements.size() + size);
    marks.shares.resize(marks.elements.size());
    const std::span<std::uint8_t> shares = std::span(marks.shares).last(size);
    const std::span<Mark> own = std::span(marks.elements).last(size);
    parallel_for(threads_, (size + work_item - 1) / work_item, [&](std::uint64_t item) {
      const std::size_t first = item * work_item;
      const Errors errors = mark_range(expected, outputs.at(k), first,
                                       own.subspan(first, std::min(work_item, size - first)), &shares[first]);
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
  oracle_.confirm(problem_->formula.results[k], index, ball);
  const Cell got = cell_of(expected.type, outputs[k].bits(index));
  return mark_of(ball, got, share_of(ball, got, expected.type, expected.is_gradient), expected.if_inside[index]);
}

Witness Judge::describe(const Outputs& outputs, std::size_t element) const {
  const auto [k, index] = place_of(element);
  return problem_->witness(k, index, expected_[k].balls[index], outputs[k].bits(index));
}

std::uint64_t Judge::just_outside(std::size_t element) const {
  return pattern_outside(expected_.front().balls[element], expected_.front().type.format);
}

TensorCase case_of(const std::shared_ptr<Judge>& judge) {
  const Problem& problem = judge->problem();
  TensorCase made = judged_by(judge);
  made.just_outside = std::bind_front(&Judge::just_outside, judge);
  made.judge_one = std::bind_front(&Judge::mark, judge);
  made.resampled = problem.resampled();
  for (std::size_t k = 0; k < problem.result_types.size(); ++k)
    made.outputs.push_back({{problem.result_types[k], problem.formula.nodes[problem.formula.results.at(k)].shape}});
  return made;
}

}  // namespace halfcheck::verify::formula
