#include "verify/operations/shape_trials.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "verify/numbers/seeded.hpp"
#include "verify/tensor/values.hpp"

namespace halfcheck::verify {
namespace {

void add_forms(const ShapeSubject& subject, const Trial& plain, std::vector<Trial>& trials) {
  const bool misaligns = subject.views != Views::strided_but_aligned;
  for (const TensorRole& role : subject.operation->inputs(subject.is_backward)) {
    const TensorSpec spec(F16::type, extents_of(*subject.operation, role.axes, plain.shape));
    for (const FormRow& row : form_rows) {
      if (start_of(row.form, spec.type) != 0 ? misaligns
                                             : subject.views >= Views::strided && view_of(spec, row.form) != spec)
        trials.push_back({plain.shape, plain.hard, row.form, role.name});
    }
  }
  if (!misaligns) return;
  for (const Form form : {Form::misaligned, Form::half_aligned}) trials.push_back({plain.shape, plain.hard, form});
}

/// With ordinary values at each shape, and with hard ones at the first.
void add_views(const ShapeSubject& subject, const Shapes& shapes, std::vector<Trial>& trials) {
  for (const std::size_t hard : {0, 1}) {
    for (const Extents& shape : shapes) {
      if ((hard == 0 || shape == shapes.front()) && largest_tensor(*subject.operation, shape) <= most_view_elements)
        add_forms(subject, {shape, hard}, trials);
    }
  }
}

/// Along the first axis that allows it. The period is odd, so an offset that wraps meets other values.
void add_large(const ShapeSubject& subject, std::vector<Trial>& trials) {
  const TensorOperation& operation = *subject.operation;
  for (std::size_t axis = 0; axis < operation.axes.size(); ++axis) {
    const auto has_it = [&](const TensorRole& role) { return axis_in(operation, role.name, axis).has_value(); };
    Extents shape = operation.repeated_shape.empty() ? operation.view_shapes.front() : operation.repeated_shape;
    shape[axis] = 1;
    shape[axis] = (1 << 18) / largest_tensor(operation, shape) | 3;
    if (!has_it(operation.results.front()) || !subject.repeats_along(shape, axis)) continue;
    trials.push_back({shape});
    return trials.push_back({.shape = shape, .form = Form::large, .repeated_axis = axis});
  }
}

/// The largest tensor goes an eighth past 2^31 elements.
Repeats repeats_of(const TensorOperation& operation, const TensorCase& made, std::size_t axis) {
  Repeats repeats;
  std::size_t largest = 1;
  for (std::size_t k = 0; k < made.inputs.size() + made.outputs.size(); ++k) {
    const TensorSpec& spec = k < made.inputs.size() ? made.inputs[k].spec() : made.outputs[k - made.inputs.size()].spec;
    if (repeats.axes.emplace_back(axis_in(operation, made.names.at(k), axis))) largest = std::max(largest, spec.size());
  }
  repeats.count = (std::size_t{9} << 28) / largest;
  return repeats;
}

}  // namespace

std::string Trial::form_text() const {
  if (is_of_whole_call(form)) return std::string(row_of(form).predicate);
  return fmt::format("{} {}", formed.empty() ? "every tensor" : formed, row_of(form).predicate);
}

std::string Trial::text() const {
  return shape_text(shape) + (form == Form::large ? " repeated" : "") + (hard != 0 ? " with hard values" : "") +
         (form == Form::plain ? "" : " where " + form_text());
}

std::vector<Trial> trials_of(const ShapeSubject& subject, const Shapes& given, Level level) {
  const TensorOperation& operation = *subject.operation;
  const auto size_of = [&](const Extents& shape) { return largest_tensor(operation, shape); };
  const auto is_aligned = [](std::size_t extent) { return extent % 4 == 0; };
  const Shapes shapes = given.empty() ? shapes_at(operation, level) : given;
  std::vector<Trial> trials;
  for (const Extents& shape : shapes) trials.push_back({shape});
  const Shapes of_views = given.empty() ? operation.view_shapes : Shapes{std::ranges::min(given, {}, size_of)};
  for (const Extents& shape : shapes) {
    const bool is_affordable = size_of(shape) <= std::size_t{1} << (level == Level::quick ? 20 : 22);
    const bool has_fast_path = std::ranges::any_of(shape, is_aligned) || std::ranges::count(of_views, shape) != 0;
    if (given.empty() && !(is_affordable && has_fast_path)) continue;
    const std::size_t rounds = !given.empty() || size_of(shape) <= 1 << 17 ? subject.rounds(shape) : 1;
    for (std::size_t round = 1; round <= rounds; ++round) trials.push_back({shape, round});
  }
  for (const Extents& shape : shapes) {
    if (subject.has_many_rows(shape)) trials.push_back({shape, CaseRequest::few_rows});
  }
  if (subject.views != Views::none) add_views(subject, of_views, trials);
  if (subject.target != Target::cuda) return trials;
  trials.push_back({.shape = of_views.front(), .form = Form::busy});
  if (level == Level::deep && given.empty()) add_large(subject, trials);
  return trials;
}

TensorCase case_of(const ShapeSubject& subject, const Trial& trial, const RunOptions& options) {
  CaseRequest request{trial.shape, trial.hard, options.seed, options.threads};
  for (const std::size_t extent : trial.shape) request.seed = draw(request.seed, extent);
  request.edit = [&](std::string_view name, Tensor& tensor) {
    if (trial.form == Form::broadcast && name == trial.formed) repeat_first_slice(tensor);
    for (const auto& [edited, edit] : trial.edits) {
      if (name == edited) edit(tensor);
    }
  };
  TensorCase made = subject.case_at(request);
  made.name = "shape " + trial.text();
  made.form = trial.form;
  made.formed = trial.formed;
  if (trial.form == Form::large) made.repeats = repeats_of(*subject.operation, made, trial.repeated_axis);
  made.may_refuse = true;
  made.diagnose = nullptr;  // too many faults fit the smallest tensors
  return made;
}

Trial with_plainest_values(const ShapeSubject& subject, Trial trial, const std::function<bool(const Trial&)>& fails) {
  for (const TensorRole& role : subject.operation->inputs(subject.is_backward)) {
    if (role.is_index) continue;
    const std::vector<std::function<double(double)>> plainer{
        [neutral = role.neutral](double) { return neutral; }, [](double) { return 1; },
        [](double value) { return value > 0 ? 1 : 0; }, [](double value) { return std::round(value) + 0.0; }};
    for (const auto& change : plainer) {
      trial.edits.emplace_back(role.name, [change](Tensor& tensor) {
        const Format format = tensor.type().format;
        for (std::size_t i = 0; i < tensor.size(); ++i)
          tensor.set_bits(i, nearest_bits(format, change(value_of(format, tensor.bits(i)))));
      });
      if (fails(trial)) break;
      trial.edits.pop_back();
    }
  }
  return trial;
}

}  // namespace halfcheck::verify
