#include "verify/operations/roi_pool/dumps.hpp"

#include <memory>
#include <utility>

#include <fmt/format.h>

#include "verify/operations/roi_pool/checks.hpp"
#include "verify/operations/roi_pool/judge/backward_judge.hpp"
#include "verify/operations/roi_pool/judge/forward_judge.hpp"
#include "verify/tensor/suite.hpp"

namespace halfcheck::verify::roi_pool {
namespace {

/// An entry that names no cell becomes -1.
Tensor narrowed(const Tensor& argmax, std::size_t cells) {
  Tensor narrow(I32::type, argmax.size());
  for (std::size_t i = 0; i < argmax.size(); ++i) narrow.set_bits(i, argmax.bits(i) < cells ? argmax.bits(i) : ~0U);
  return narrow;
}

void note_silent_boxes(const Problem& problem, const Windows& windows, Syntax syntax, Result& result) {
  int first = 0;
  int count = 0;
  for (int roi = 0; roi < problem.shape.rois; ++roi) {
    if (!windows.box(roi).judged && count++ == 0) first = roi;
  }
  if (count == 0) return;
  result.notes.push_back(fmt::format(
      "{} of {} boxes, the first being ROI {}, have an image out of range or a corner that is not finite in this "
      "geometry; {} judges them",
      count, problem.shape.rois, first, spell(syntax, "invalid_boxes", "empty")));
}

}  // namespace

Check check_of(Dumps dumps) {
  // The driver and the judges share the tensors without a copy.
  const auto problem = std::make_shared<const Problem>(std::move(dumps.problem));
  const auto forward = std::make_shared<Outputs>();
  const auto backward = std::make_shared<Outputs>();
  Gradients gradients{.argmax_is_given = dumps.argmax.has_value()};
  if (dumps.grad_input) {
    backward->push_back(std::move(*dumps.grad_input));
    gradients.values = std::move(*dumps.grad_output);
    if (dumps.argmax) gradients.argmax = narrowed(*dumps.argmax, problem->cells());
  }
  if (dumps.output) forward->push_back(std::move(*dumps.output));
  if (dumps.output && dumps.argmax) forward->push_back(std::move(*dumps.argmax));

  Check check = operation().blank_check(
      Target::cpu, "given", describe(dumps.model) + (backward->empty() ? "" : std::string("; ") + gradient_contract));
  check.run = [=, model = dumps.model, given = std::make_shared<const Gradients>(std::move(gradients))](
                  RunContext& context, Result& result) {
    const int threads = context.options.threads;
    const Syntax syntax = context.options.syntax;
    const auto judge = std::make_shared<const ForwardJudge>(problem, model, threads);
    const Windows& windows = judge->expected().windows;
    note_silent_boxes(*problem, windows, syntax, result);
    std::vector<TensorCase> cases;
    if (!forward->empty()) cases.emplace_back(case_of(judge)).given = forward;
    if (!backward->empty()) {
      Gradients routed = *given;
      if (!routed.argmax_is_given) routed.argmax = judge->expected().argmax;
      if (routed.argmax_is_given && forward->empty()) {
        result.notes.push_back(fmt::format("{} is taken on trust; give {} too, and it is judged",
                                           spell(syntax, "argmax"), spell(syntax, "output")));
      }
      cases.emplace_back(case_of(std::make_shared<const BackwardJudge>(problem, windows, std::move(routed), threads)))
          .given = backward;
    }
    run_given(cases, context, result);
  };
  return check;
}

}  // namespace halfcheck::verify::roi_pool
