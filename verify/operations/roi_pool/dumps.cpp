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

/// The dumps, arranged so that the driver and the judges can share them without a copy.
struct Passes {
  std::shared_ptr<const Problem> problem;
  Model model;
  std::shared_ptr<Outputs> forward = std::make_shared<Outputs>();
  std::shared_ptr<Outputs> backward = std::make_shared<Outputs>();
  std::optional<Gradients> gradients{};
};

/// An entry that names no cell becomes -1.
Tensor narrowed(const Tensor& argmax, std::size_t cells) {
  Tensor narrow(I32::type, argmax.size());
  for (std::size_t i = 0; i < argmax.size(); ++i) narrow.set_bits(i, argmax.bits(i) < cells ? argmax.bits(i) : ~0U);
  return narrow;
}

std::shared_ptr<Passes> passes_of(Dumps dumps) {
  const auto passes =
      std::make_shared<Passes>(Passes{std::make_shared<const Problem>(std::move(dumps.problem)), dumps.model});
  if (dumps.grad_input) {
    passes->backward->push_back(std::move(*dumps.grad_input));
    passes->gradients = {std::move(*dumps.grad_output),
                         dumps.argmax ? narrowed(*dumps.argmax, passes->problem->cells()) : Tensor(),
                         dumps.argmax.has_value()};
  }
  if (dumps.output) {
    passes->forward->push_back(std::move(*dumps.output));
    if (dumps.argmax) passes->forward->push_back(std::move(*dumps.argmax));
  }
  return passes;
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

void run(const Passes& passes, RunContext& context, Result& result) {
  const int threads = context.options.threads;
  const Syntax syntax = context.options.syntax;
  const auto forward = std::make_shared<const ForwardJudge>(passes.problem, passes.model, threads);
  note_silent_boxes(*passes.problem, forward->expected().windows, syntax, result);
  std::vector<TensorCase> cases;
  if (!passes.forward->empty()) cases.emplace_back(case_of(forward)).given = passes.forward;
  if (passes.gradients) {
    Gradients gradients = *passes.gradients;
    if (gradients.argmax_is_given && passes.forward->empty()) {
      result.notes.push_back(fmt::format("{} is taken on trust; give {} too, and it is judged", spell(syntax, "argmax"),
                                         spell(syntax, "output")));
    }
    if (!gradients.argmax_is_given) gradients.argmax = forward->expected().argmax;
    const auto backward = std::make_shared<const BackwardJudge>(passes.problem, forward->expected().windows,
                                                                std::move(gradients), threads);
    cases.emplace_back(case_of(backward)).given = passes.backward;
  }
  run_given(cases, context, result);
}

}  // namespace

Check check_of(Dumps dumps) {
  const std::shared_ptr<const Passes> passes = passes_of(std::move(dumps));
  Check check = operation().blank_check(
      Target::cpu, "given", describe(passes->model) + (passes->gradients ? std::string("; ") + gradient_contract : ""));
  check.run = [passes](RunContext& context, Result& result) { run(*passes, context, result); };
  return check;
}

}  // namespace halfcheck::verify::roi_pool
