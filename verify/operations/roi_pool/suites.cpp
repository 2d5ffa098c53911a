#include "verify/operations/roi_pool/suites.hpp"

#include <cmath>
#include <memory>
#include <mutex>
#include <utility>

#include "verify/numbers/seeded.hpp"
#include "verify/operations/roi_pool/judge/backward_judge.hpp"
#include "verify/operations/roi_pool/judge/diagnosis.hpp"
#include "verify/operations/roi_pool/judge/forward_judge.hpp"
#include "verify/operations/roi_pool/launches.hpp"
#include "verify/run/device/guarded_buffer.hpp"
#include "verify/tensor/launch.hpp"
#include "verify/tensor/suite.hpp"
#include "verify/tensor/values.hpp"

namespace halfcheck::verify::roi_pool {
namespace {

/// A case takes at most 20 MB.
constexpr int cases_at_once = 16;

/// Chooses among the explanations of one case.
using Corroborate = std::function<std::string(const std::vector<Explanation>&)>;

/// A kernel that has not opted in could read anywhere for a box that is not ordinary, so it gets one at the origin.
std::shared_ptr<const Problem> made_safe_for(const Kernel& kernel, Problem problem) {
  if (kernel.model.invalid_boxes_are_empty) return std::make_shared<const Problem>(std::move(problem));
  for (double& scale : problem.scales) {
    if (!(std::abs(scale) <= 65504)) scale = 1;
  }
  const Windows windows(problem, kernel.model, 1);
  for (std::size_t i = 0; i < problem.boxes.size(); ++i) {
    if (!windows.box(static_cast<int>(i / 5)).ordinary) problem.boxes.set_bits(i, 0);
  }
  return std::make_shared<const Problem>(std::move(problem));
}

TensorCase forward_case(const Kernel& kernel, Problem made, OutsideReads* outside_reads,
                        const Corroborate& corroborate = {}) {
  const std::shared_ptr<const Problem> problem = made_safe_for(kernel, std::move(made));
  const auto judge = std::make_shared<const ForwardJudge>(problem, kernel.model, 1);
  TensorCase tensor_case = case_of(judge);
  if (corroborate) {
    tensor_case.diagnose = [=](const Outputs& outputs) { return corroborate(explanations(*judge, outputs, 6)); };
  }
  if (outside_reads != nullptr) {
    tensor_case.review = [=](const Outputs& outputs, const Marks& marks) {
      outside_reads->review(*judge, outputs, marks);
    };
  }
  set_forward_launch(kernel, problem, tensor_case);
  return tensor_case;
}

/// Many departures fit one case by chance, so the kernel is tried on some that tell them apart. The best leaves the
/// fewest elements wrong, and one that makes many right ones wrong is ruled out.
std::string best_supported(const Kernel& kernel, const std::vector<Explanation>& candidates,
                           const RunContext& context) {
  struct Score {
    std::ptrdiff_t mended = 0;
    std::ptrdiff_t spoiled = 0;
  };
  std::vector<Score> scores(candidates.size());
  for (const auto& make : telling_cases(kernel.type).makers) {
    if (context.is_interrupted() || candidates.empty()) break;
    const std::shared_ptr<const Problem> problem = made_safe_for(kernel, make());
    TensorCase tensor_case{.name = problem->name};
    set_forward_launch(kernel, problem, tensor_case);
    const Outputs outputs = launch_guarded(tensor_case, kernel.target, first_fill, context).outputs;
    const std::vector<Mark> stated = ForwardJudge(problem, kernel.model, 1).marks(outputs).elements;
    for (std::size_t k = 0; k < candidates.size(); ++k) {
      const std::vector<Mark> marks = ForwardJudge(problem, candidates[k].model, 1).marks(outputs).elements;
      for (std::size_t i = 0; i < marks.size(); ++i) {
        scores[k].mended += stated[i] == Mark::wrong && marks[i] == Mark::right ? 1 : 0;
        scores[k].spoiled += stated[i] == Mark::right && marks[i] == Mark::wrong ? 1 : 0;
      }
    }
  }
  const auto best =
      std::ranges::max_element(scores, {}, [](const Score& score) { return score.mended - score.spoiled; });
  return best == scores.end() || 4 * best->spoiled > best->mended ? "" : candidates[best - scores.begin()].text;
}

/// A kernel that finds its own winners and may take either zero could send a gradient to either, so it meets no tie.
Problem without_open_ties(const Kernel& kernel, Problem problem) {
  if (!kernel.backward_repeats_forward || !kernel.model.contract.any_tied_zero) return problem;
  for (std::size_t i = 0; i < problem.input.size(); ++i) {
    if (problem.input.bits(i) == kernel.type.format.sign_mask()) problem.input.set_bits(i, 0);
  }
  return problem;
}

/// `explained`, if given, is told of the faults behind a failure.
TensorCase backward_case(const Kernel& kernel, Problem made, Tensor values,
                         const std::function<void(const GradientFaults&)>& explained = {}) {
  const std::shared_ptr<const Problem> problem = made_safe_for(kernel, without_open_ties(kernel, std::move(made)));
  const Expected forward = expect(*problem, kernel.model, 1);
  const auto judge =
      std::make_shared<const BackwardJudge>(problem, forward.windows, Gradients{std::move(values), forward.argmax}, 1);
  TensorCase tensor_case = case_of(judge);
  set_backward_launch(kernel, *problem, judge->gradients().values, forward.argmax, tensor_case);
  if (!explained) return tensor_case;
  tensor_case.diagnose = nullptr;
  tensor_case.review = [=](const Outputs& outputs, const Marks& marks) {
    if (std::ranges::count(marks.elements, Mark::wrong) != 0) explained(judge->faults(outputs));
  };
  return tensor_case;
}

Tensor gradients_of(const Kernel& kernel, const Problem& problem,
                    const std::function<std::uint64_t(std::size_t)>& gradient) {
  Tensor values(TensorSpec(kernel.type, output_shape(problem.shape)));
  for (std::size_t i = 0; i < values.size(); ++i) values.set_bits(i, gradient(i));
  return values;
}

}  // namespace

TensorCase case_at(const Kernel& kernel, bool is_backward, const CaseRequest& request) {
  const auto at = [&](std::size_t axis) { return static_cast<int>(request.shape.at(axis)); };
  const RoiPoolShape shape{at(0), at(1), at(2), at(3), at(4), at(5), at(6)};
  Problem problem = request.hard != 0 ? hard_problem(kernel.type, shape, request.hard, request.seed)
                                      : ordinary_problem(kernel.type, shape, request.seed);
  request.edit("input", problem.input);
  request.edit("rois", problem.boxes);
  if (!is_backward) return forward_case(kernel, std::move(problem), nullptr);
  Tensor values = gradients_of(kernel, problem, [&](std::size_t element) {
    // Ordinary ones are odd eighths around zero, whose sums are exact in any order.
    const std::uint64_t word = draw(~request.seed, element);
    return request.hard != 0 ? seeded_gradient(kernel.type.format, word)
                             : nearest_bits(kernel.type.format, static_cast<double>(word % 16) / 4 - 1.875);
  });
  request.edit("grad_output", values);
  return backward_case(kernel, std::move(problem), std::move(values));
}

TensorSuite forward_suite(const Kernel& kernel, Cases cases, const RunContext& context, OutsideReads* outside_reads) {
  if (!kernel.model.invalid_boxes_are_empty) {
    cases.domain.name += ", ordinary boxes only";
    if (cases.sweeps_geometry) cases.coverage = Coverage::boundary;
  }
  return {.domain = cases.domain,
          .coverage = cases.coverage,
          .size = cases.makers.size(),
          .make =
              [kernel, outside_reads, &context, makers = std::move(cases.makers)](std::size_t number) {
                return forward_case(kernel, makers[number](), outside_reads,
                                    [&kernel, &context](const std::vector<Explanation>& candidates) {
                                      return best_supported(kernel, candidates, context);
                                    });
              },
          .concurrency = cases_at_once};
}

void run_backward_suite(const Kernel& kernel, std::vector<GradientCase> cases, DomainId domain,
                        const RunContext& context, Result& result) {
  if (!kernel.model.invalid_boxes_are_empty) domain.name += ", ordinary boxes only";
  std::mutex mutex;
  std::optional<GradientFaults> faults;
  const auto make = [&](std::size_t number) {
    Problem problem = cases[number].problem();
    Tensor values = gradients_of(kernel, problem, cases[number].gradient);
    return backward_case(kernel, std::move(problem), std::move(values), [&](const GradientFaults& found) {
      const std::scoped_lock lock(mutex);
      (faults ? *faults : faults.emplace()).narrow_to(found);
    });
  };
  run_suite({.domain = std::move(domain),
             .coverage = Coverage::every_pattern,
             .size = cases.size(),
             .make = make,
             .concurrency = cases_at_once},
            kernel.target, context, result);
  if (faults && result.diagnosis.empty()) result.diagnosis = faults->text(kernel.type.format);
}

}  // namespace halfcheck::verify::roi_pool
