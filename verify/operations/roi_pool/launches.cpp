#include "verify/operations/roi_pool/launches.hpp"

#include <stdexcept>
#include <utility>

#include "verify/run/device/guarded_buffer.hpp"
#include "verify/tensor/launch.hpp"

namespace halfcheck::verify::roi_pool {
namespace {

void launch_forward(const Kernel& kernel, const Problem& problem, const TensorCall& call) {
  RoiPoolShape shape = problem.shape;
  shape.rois = problem.rois_per_scale();
  const Type box_type = problem.boxes.type();
  for (int roi = 0; const double scale : problem.scales) {
    const std::size_t first = problem.first_output(roi, 0);
    kernel.forward({.shape = shape,
                    .scale = scale,
                    .box_type = box_type,
                    .boxes = static_cast<const std::byte*>(call.inputs[1]) + box_type.bytes() * 5 * roi,
                    .input = call.inputs[0],
                    .output = static_cast<std::byte*>(call.outputs[0]) + first * kernel.type.bytes(),
                    .argmax = kernel.has_argmax ? static_cast<std::int32_t*>(call.outputs[1]) + first : nullptr});
    roi += shape.rois;
  }
}

Outputs run_once(const TensorCase& tensor_case, Target target, const RunContext& context) {
  Launched launched = launch_guarded(tensor_case, target, first_fill, context);
  if (!launched.trespass.empty()) throw std::runtime_error("the kernel " + launched.trespass);
  return std::move(launched.outputs);
}

}  // namespace

void set_forward_launch(const Kernel& kernel, const std::shared_ptr<const Problem>& problem, TensorCase& tensor_case) {
  tensor_case.inputs = {problem->input, problem->boxes};
  tensor_case.outputs = {{kernel.type, problem->outputs()}};
  if (kernel.has_argmax) tensor_case.outputs.push_back({I32::type, problem->outputs(), true});
  tensor_case.launch = [kernel, problem](const TensorCall& call) { launch_forward(kernel, *problem, call); };
}

void set_backward_launch(const Kernel& kernel, const Problem& problem, const Tensor& grad_output, const Tensor& argmax,
                         TensorCase& tensor_case) {
  tensor_case.inputs = {problem.boxes, grad_output, argmax};
  tensor_case.outputs = {{kernel.type, problem.inputs()}};
  if (kernel.backward_repeats_forward) {
    if (problem.scales.size() != 1) throw std::logic_error("a backward pass has one scale");
    tensor_case.inputs.push_back(problem.input);
  }
  tensor_case.launch = [kernel, shape = problem.shape, box_type = problem.boxes.type(),
                        scale = problem.scales.front()](const TensorCall& call) {
    kernel.backward({.shape = shape,
                     .box_type = box_type,
                     .boxes = call.inputs[0],
                     .grad_output = call.inputs[1],
                     .argmax = static_cast<const std::int32_t*>(call.inputs[2]),
                     .grad_input = call.outputs[0],
                     .scale = scale,
                     .input = kernel.backward_repeats_forward ? call.inputs[3] : nullptr});
  };
}

Outputs run_forward(const Kernel& kernel, const Problem& problem, const RunContext& context) {
  TensorCase tensor_case;
  set_forward_launch(kernel, std::make_shared<const Problem>(problem), tensor_case);
  return run_once(tensor_case, kernel.target, context);
}

Tensor run_backward(const Kernel& kernel, const Problem& problem, const Tensor& grad_output, const Tensor& argmax,
                    const RunContext& context) {
  TensorCase tensor_case;
  set_backward_launch(kernel, problem, grad_output, argmax, tensor_case);
  return std::move(run_once(tensor_case, kernel.target, context).front());
}

}  // namespace halfcheck::verify::roi_pool
