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
                    .boxes = call.arguments[1].as<std::byte>() + box_type.bytes() * 5 * roi,
                    .input = call.arguments[0].data,
                    .output = call.results[0].as<std::byte>() + first * kernel.type.bytes(),
                    .argmax = kernel.has_argmax ? call.results[1].as<std::int32_t>() + first : nullptr,
                    .may_refuse = call.may_refuse});
    roi += shape.rois;
  }
}

Outputs run_once(const TensorCase& tensor_case, Target target, const RunContext& context) {
  Launched launched = launch_guarded(tensor_case, target, first_fill, context);
  if (!launched.out_of_bounds.empty()) throw std::runtime_error("the kernel " + launched.out_of_bounds);
  return std::move(launched.outputs);
}

}  // namespace

void set_forward_launch(const Kernel& kernel, const std::shared_ptr<const Problem>& problem, TensorCase& tensor_case) {
  tensor_case.inputs = {problem->input, problem->boxes};
  tensor_case.outputs = {{{kernel.type, output_shape(problem->shape)}}};
  if (kernel.has_argmax) tensor_case.outputs.push_back({{I32::type, output_shape(problem->shape)}, true});
  tensor_case.launch = [kernel, problem](const TensorCall& call) { launch_forward(kernel, *problem, call); };
}

void set_backward_launch(const Kernel& kernel, const Problem& problem, const Tensor& grad_output, const Tensor& argmax,
                         TensorCase& tensor_case) {
  tensor_case.inputs = {problem.boxes, grad_output, argmax};
  tensor_case.outputs = {{{kernel.type, input_shape(problem.shape)}}};
  if (kernel.backward_repeats_forward) {
    if (problem.scales.size() != 1) throw std::logic_error("a backward pass has one scale");
    tensor_case.inputs.push_back(problem.input);
  }
  tensor_case.launch = [kernel, shape = problem.shape, box_type = problem.boxes.type(),
                        scale = problem.scales.front()](const TensorCall& call) {
    kernel.backward({.shape = shape,
                     .box_type = box_type,
                     .boxes = call.arguments[0].data,
                     .grad_output = call.arguments[1].data,
                     .argmax = call.arguments[2].as<std::int32_t>(),
                     .grad_input = call.results[0].as(),
                     .scale = scale,
                     .input = kernel.backward_repeats_forward ? call.arguments[3].data : nullptr,
                     .may_refuse = call.may_refuse});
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
