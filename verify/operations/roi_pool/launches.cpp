#include "verify/operations/roi_pool/launches.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "verify/run/device/guarded_buffer.hpp"
#include "verify/tensor/launch.hpp"
#include "verify/tensor/values.hpp"

namespace halfcheck::verify::roi_pool {
namespace {

/// The channels may have been repeated.
RoiPoolShape shape_in(const TensorCall& call, RoiPoolShape shape) {
  shape.channels = static_cast<int>(call.arguments[0].spec.shape[1]);
  return shape;
}

void launch_forward(const Kernel& kernel, const Problem& problem, const TensorCall& call) {
  RoiPoolShape shape = shape_in(call, problem.shape);
  shape.rois = problem.rois_per_scale();
  const Type box_type = call.arguments[1].spec.type;
  int roi = 0;
  for (std::span<const double> left = problem.scales; !left.empty();) {
    const std::size_t calls = std::min(left.size(), kernel.scales_at_once);
    const std::size_t first = problem.first_output(roi, 0);
    kernel.forward({.shape = shape,
                    .scale = left.front(),
                    .box_type = box_type,
                    .boxes = call.arguments[1].as<std::byte>() + box_type.bytes() * 5 * roi,
                    .input = call.arguments[0].data,
                    .output = call.results[0].as<std::byte>() + first * call.results[0].spec.type.bytes(),
                    .argmax = kernel.has_argmax ? call.results[1].as<std::int32_t>() + first : nullptr,
                    .whole = &call,
                    .next_scales = left.subspan(1, calls - 1)});
    roi += shape.rois * static_cast<int>(calls);
    left = left.subspan(calls);
  }
}

Tensor input_of(const Problem& problem) { return Tensor(problem.input).reshaped(input_shape(problem.shape)); }

Tensor boxes_for(const Kernel& kernel, const Problem& problem) {
  return converted(problem.boxes, kernel.box_type.value_or(problem.boxes.type()))
      .reshaped(extents_of({problem.shape.rois, 5}));
}

void name_tensors(const Kernel& kernel, const Problem& problem, std::vector<std::string> names,
                  TensorCase& tensor_case) {
  if (problem.scales.size() != 1) return;
  tensor_case.names = std::move(names);
  tensor_case.options = options_of(kernel.model);
  tensor_case.options["spatial_scale"] = fmt::format("{}", problem.scales.front());
}

Outputs run_once(const TensorCase& tensor_case, Target target, const RunContext& context) {
  Launched launched = launch_guarded(tensor_case, target, first_fill, context);
  if (!launched.out_of_bounds.empty()) throw std::runtime_error("the kernel " + launched.out_of_bounds);
  return std::move(launched.outputs);
}

}  // namespace

void set_forward_launch(const Kernel& kernel, const std::shared_ptr<const Problem>& problem, TensorCase& tensor_case) {
  name_tensors(kernel, *problem, {"input", "rois", "output", "argmax"}, tensor_case);
  tensor_case.inputs = {input_of(*problem), boxes_for(kernel, *problem)};
  tensor_case.outputs = {{{kernel.output_type.value_or(kernel.type), output_shape(problem->shape)}}};
  if (kernel.has_argmax) tensor_case.outputs.push_back({{I32::type, output_shape(problem->shape)}, true});
  // The scales near ties are fewer, so their case still meets both fills.
  tensor_case.is_slow = kernel.scales_at_once > 1 && problem->scales.size() > 1024;
  tensor_case.launch = [kernel, problem](const TensorCall& call) { launch_forward(kernel, *problem, call); };
}

void set_backward_launch(const Kernel& kernel, const Problem& problem, const Tensor& grad_output, const Tensor& argmax,
                         TensorCase& tensor_case) {
  if (kernel.backward_repeats_forward && problem.scales.size() != 1)
    throw std::logic_error("a backward pass has one scale");
  const Extents pooled = output_shape(problem.shape);
  name_tensors(kernel, problem, {"input", "rois", "grad_output", "argmax", "grad_input"}, tensor_case);
  tensor_case.inputs = {input_of(problem), boxes_for(kernel, problem),
                        converted(grad_output, kernel.output_type.value_or(kernel.type)).reshaped(pooled),
                        Tensor(argmax).reshaped(pooled)};
  tensor_case.outputs = {{{kernel.type, input_shape(problem.shape)}}};
  tensor_case.launch = [kernel, shape = problem.shape, scale = problem.scales.front()](const TensorCall& call) {
    kernel.backward({.shape = shape_in(call, shape),
                     .box_type = call.arguments[1].spec.type,
                     .boxes = call.arguments[1].data,
                     .grad_output = call.arguments[2].data,
                     .argmax = call.arguments[3].as<std::int32_t>(),
                     .grad_input = call.results[0].as(),
                     .scale = scale,
                     .input = call.arguments[0].data,
                     .whole = &call});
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
