#include "verify/operations/roi_pool/judge/forward_judge.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "verify/numbers/text.hpp"
#include "verify/operations/roi_pool/judge/diagnosis.hpp"
#include "verify/operations/roi_pool/reference/oracle.hpp"
#include "verify/system/parallel.hpp"
#include "verify/tensor/values.hpp"

namespace halfcheck::verify::roi_pool {
namespace {

constexpr std::int64_t most_cells_shown = 6;

std::int64_t argmax_at(const Tensor& argmax, std::size_t element) {
  const std::uint64_t bits = argmax.bits(element);
  return argmax.type() == I32::type ? static_cast<std::int32_t>(bits) : static_cast<std::int64_t>(bits);
}

std::string span_text(std::string_view noun, Span span) {
  if (span.size() == 1) return fmt::format("{} {}", noun, span.begin);
  return fmt::format("{}s {} to {}", noun, span.begin, span.end - 1);
}

}  // namespace

std::uint64_t ForwardJudge::as_stored(const Outputs& outputs, std::uint64_t bits) const {
  const Type type = problem_->input.type();
  return outputs[0].type() == type ? bits : nearest_bits(outputs[0].type().format, value_of(type.format, bits));
}

Mark ForwardJudge::mark(const Outputs& outputs, std::size_t element, const Window& window, Pooled want) const {
  if (!window.judged) return Mark::unjudged;
  const Format format = problem_->input.type().format;
  const std::uint64_t got = outputs[0].bits(element);
  const int width = problem_->shape.width;
  const auto cell = [&, plane = problem_->first_input(window.image, problem_->bin_of(element).channel)](
                        std::int64_t index) { return problem_->input.bits(plane + index); };
  const auto is_open_zero = [&](std::uint64_t bits) {
    return model_.contract.any_tied_zero && (bits & format.magnitude_mask()) == 0;
  };
  const auto is_a_tied_zero = [&] {
    for (std::int64_t row = window.rows.begin; row < window.rows.end; ++row) {
      for (std::int64_t i = row * width + window.columns.begin; i < row * width + window.columns.end; ++i) {
        if (is_open_zero(cell(i)) && got == as_stored(outputs, cell(i))) return true;
      }
    }
    return false;
  };
  const bool is_nan = format.is_nan(want.bits);
  const bool is_same = is_nan ? outputs[0].type().format.is_nan(got) : got == as_stored(outputs, want.bits);
  if (!is_same && !(is_open_zero(want.bits) && is_a_tied_zero())) return Mark::wrong;
  if (outputs.size() == 1) return Mark::right;
  const std::int64_t argmax = argmax_at(outputs[1], element);
  if (argmax == want.argmax) return Mark::right;
  if (!window.holds(argmax, width)) return Mark::wrong;
  return (is_nan ? format.is_nan(cell(argmax)) : is_open_zero(want.bits) && is_open_zero(cell(argmax))) ? Mark::right
                                                                                                        : Mark::wrong;
}

void ForwardJudge::judge_roi(const Outputs& outputs, int roi, Marks& marks) const {
  const std::size_t first = problem_->first_output(roi, 0);
  const std::size_t end = problem_->first_output(roi + 1, 0);
  const bool judged = expected_.windows.box(roi).judged;
  for (std::size_t element = first; element < end; ++element) {
    const Pooled want = expected_.at(element);
    const bool same = outputs[0].bits(element) == as_stored(outputs, want.bits) &&
                      (outputs.size() == 1 || argmax_at(outputs[1], element) == want.argmax);
    marks.elements[element] =
        same && judged ? Mark::right : mark(outputs, element, expected_.windows.at(problem_->bin_of(element)), want);
  }
}

Marks ForwardJudge::marks(const Outputs& outputs) const {
  Marks marks{.elements = std::vector(problem_->outputs(), Mark::wrong)};
  const std::int64_t rois = marks.elements.empty() ? 0 : problem_->shape.rois;
  const std::int64_t runs = std::min<std::int64_t>(rois, 4 * threads_);
  parallel_for(threads_, runs, [&](std::int64_t run) {
    for (std::int64_t roi = run * rois / runs; roi < (run + 1) * rois / runs; ++roi) {
      judge_roi(outputs, static_cast<int>(roi), marks);
    }
  });
  const Format format = outputs[0].type().format;
  for (std::size_t i = 0; i < marks.elements.size(); ++i) {
    if (marks.elements[i] != Mark::wrong || format.is_finite(outputs[0].bits(i))) continue;
    marks.not_finite += outputs[0].bits(i) == as_stored(outputs, expected_.at(i).bits) ? 0 : 1;
  }
  return marks;
}

Mark ForwardJudge::oracle_mark(const Outputs& outputs, std::size_t element) const {
  const Bin bin = problem_->bin_of(element);
  const Window window = exact_window(*problem_, model_, bin);
  return mark(outputs, element, window, exact_maximum(*problem_, model_.contract, window, bin.channel));
}

Witness ForwardJudge::describe(const Outputs& outputs, std::size_t element) const {
  const Type type = problem_->input.type();
  const Bin bin = problem_->bin_of(element);
  const Window window = expected_.windows.at(bin);
  const Pooled want = expected_.at(element);
  const auto field = [&](int k) { return value_text(problem_->boxes.type(), problem_->box_bits(bin.roi, k)); };
  Witness witness{.got = show(outputs[0].type(), outputs[0].bits(element)),
                  .want = show(outputs[0].type(), as_stored(outputs, want.bits))};
  witness.place = fmt::format(
      "ROI {} ({}, {}, {}, {}, {}){}, channel {}, bin ({}, {}), {}", bin.roi, field(0), field(1), field(2), field(3),
      field(4), problem_->scales.size() == 1 ? "" : fmt::format(" at scale {}", problem_->scale_of(bin.roi)),
      bin.channel, bin.row, bin.column,
      window.is_empty() ? "empty" : span_text("row", window.rows) + ", " + span_text("column", window.columns));
  if (outputs.size() > 1 && argmax_at(outputs[1], element) != want.argmax) {
    witness.place += fmt::format("; argmax {}, want {}", argmax_at(outputs[1], element), want.argmax);
  }
  const std::int64_t cells = std::int64_t{window.rows.size()} * window.columns.size();
  for (int i = 0; i < cells && cells <= most_cells_shown; ++i) {
    const int cell = (window.rows.begin + i / window.columns.size()) * problem_->shape.width + window.columns.begin +
                     i % window.columns.size();
    witness.inputs.push_back(show(type, problem_->input.bits(problem_->first_input(window.image, bin.channel) + cell)));
  }
  return witness;
}

TensorCase case_of(const std::shared_ptr<const ForwardJudge>& judge) {
  const Problem& problem = judge->problem();
  TensorCase made = judged_by(judge);
  made.name = problem.name;
  made.outputs = {{{problem.input.type(), output_shape(problem.shape)}},
                  {{I32::type, output_shape(problem.shape)}, true}};
  made.diagnose = [judge](const Outputs& outputs) { return diagnose(*judge, outputs); };
  return made;
}

}  // namespace halfcheck::verify::roi_pool
