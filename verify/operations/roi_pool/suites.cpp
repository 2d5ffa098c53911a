#include "verify/operations/roi_pool/suites.hpp"

#include <cmath>
#include <memory>
#include <utility>

#include "verify/numbers/seeded.hpp"
#include "verify/operations/roi_pool/judge/backward_judge.hpp"
#include "verify/operations/roi_pool/judge/forward_judge.hpp"
#include "verify/operations/roi_pool/launches.hpp"
#include "verify/tensor/values.hpp"

namespace halfcheck::verify::roi_pool {
namespace {

/// A case takes at most 20 MB.
constexpr int cases_at_once = 16;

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

TensorCase forward_case(const Kernel& kernel, Problem made, OutsideReads* outside_reads) {
  const std::shared_ptr<const Problem> problem = made_safe_for(kernel, std::move(made));
  const auto judge = std::make_shared<const ForwardJudge>(problem, kernel.model, 1);
  TensorCase tensor_case = case_of(judge);
  if (outside_reads != nullptr) {
    tensor_case.review = [=](const Outputs& outputs, const Marks& marks) {
      outside_reads->review(*judge, outputs, marks);
    };
  }
  set_forward_launch(kernel, problem, tensor_case);
  return tensor_case;
}

TensorCase backward_case(const Kernel& kernel, const GradientCase& made) {
  const std::shared_ptr<const Problem> problem = made_safe_for(kernel, made.problem());
  const Expected forward = expect(*problem, kernel.model, 1);
  Gradients gradients{Tensor(kernel.type, problem->outputs()), forward.argmax};
  for (std::size_t i = 0; i < problem->outputs(); ++i) gradients.values.set_bits(i, made.gradient(i));

  TensorCase tensor_case = case_of(std::make_shared<const BackwardJudge>(problem, forward.windows, gradients, 1));
  set_backward_launch(kernel, *problem, gradients.values, gradients.argmax, tensor_case);
  return tensor_case;
}

}  // namespace

TensorCase ordinary_case(const Kernel& kernel, bool is_backward, const Extents& shape, std::uint64_t seed) {
  const auto at = [&](std::size_t axis) { return static_cast<int>(shape.at(axis)); };
  const auto problem = [&] {
    return ordinary_problem(kernel.type, {at(0), at(1), at(2), at(3), at(4), at(5), at(6)}, seed);
  };
  if (!is_backward) return forward_case(kernel, problem(), nullptr);
  // Odd eighths around zero, whose sums are exact in any order.
  return backward_case(kernel, {problem, [&](std::size_t element) {
                                  return nearest_bits(kernel.type.format,
                                                      static_cast<double>(draw(~seed, element) % 16) / 4 - 1.875);
                                }});
}

TensorSuite forward_suite(const Kernel& kernel, Cases cases, OutsideReads* outside_reads) {
  if (!kernel.model.invalid_boxes_are_empty) {
    cases.domain.name += ", ordinary boxes only";
    if (cases.sweeps_geometry) cases.coverage = Coverage::boundary;
  }
  return {.domain = cases.domain,
          .coverage = cases.coverage,
          .size = cases.makers.size(),
          .make = [kernel, outside_reads, makers = std::move(cases.makers)](
                      std::size_t number) { return forward_case(kernel, makers[number](), outside_reads); },
          .concurrency = cases_at_once};
}

TensorSuite backward_suite(const Kernel& kernel, std::vector<GradientCase> cases, DomainId domain) {
  if (!kernel.model.invalid_boxes_are_empty) domain.name += ", ordinary boxes only";
  return {.domain = std::move(domain),
          .coverage = Coverage::every_pattern,
          .size = cases.size(),
          .make = [kernel, all = std::move(cases)](std::size_t number) { return backward_case(kernel, all[number]); },
          .concurrency = cases_at_once};
}

}  // namespace halfcheck::verify::roi_pool
