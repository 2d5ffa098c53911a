#include "verify/tensor/launch.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "verify/run/device/guarded_buffer.hpp"
#include "verify/system/host_mode.hpp"

namespace halfcheck::verify {

Launched launch_guarded(const TensorCase& tensor_case, Target target, std::byte fill, const RunContext& context) {
  if (target == Target::cuda) use_device(context.device);
  std::vector<GuardedBuffer> inputs;
  std::vector<GuardedBuffer> outputs;
  TensorCall call{.is_backward = tensor_case.is_backward,
                  .parameters = tensor_case.parameters,
                  .may_refuse = tensor_case.may_refuse};
  for (const Tensor& tensor : tensor_case.inputs) {
    GuardedBuffer& buffer = inputs.emplace_back(target, tensor.size_in_bytes());
    buffer.fill(tensor.size_in_bytes(), input_guard);
    std::copy_n(tensor.data(), tensor.size_in_bytes(), buffer.host());
    buffer.send();
    call.arguments.push_back({tensor.spec(), buffer.on_target()});
  }
  for (const auto& [spec, companion] : tensor_case.outputs) {
    GuardedBuffer& buffer = outputs.emplace_back(target, spec.size_in_bytes());
    buffer.fill(spec.size_in_bytes(), fill);
    buffer.send();
    call.results.push_back({spec, buffer.on_target()});
  }
  try {
    const HostModeScope mode;
    enter(context.watch, {.label = tensor_case.name});
    tensor_case.launch(call);
    if (target == Target::cuda) finish_device_work();
    leave(context.watch);
  } catch (const std::invalid_argument& error) {
    if (!tensor_case.may_refuse) throw;
    leave(context.watch);
    throw Refusal(*error.what() == '\0' ? "std::invalid_argument" : error.what());
  }

  Launched launched;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Tensor& tensor = tensor_case.inputs[i];
    inputs[i].fetch();
    if (!inputs[i].guards_are_intact() ||
        !std::equal(tensor.data(), tensor.data() + tensor.size_in_bytes(), inputs[i].host())) {
      launched.out_of_bounds = fmt::format("writes to input {} or beside it", i);
    }
  }
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    outputs[i].fetch();
    if (!outputs[i].guards_are_intact()) launched.out_of_bounds = fmt::format("writes outside output {}", i);
    Tensor& tensor = launched.outputs.emplace_back(tensor_case.outputs[i].spec);
    std::copy_n(outputs[i].host(), tensor.size_in_bytes(), tensor.data());
  }
  return launched;
}

}  // namespace halfcheck::verify
