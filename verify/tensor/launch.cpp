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
  TensorCall call;
  for (const Tensor& tensor : tensor_case.inputs) {
    GuardedBuffer& buffer = inputs.emplace_back(target, tensor.size_in_bytes());
    buffer.fill(tensor.size_in_bytes(), input_guard);
    std::copy_n(tensor.data(), tensor.size_in_bytes(), buffer.host());
    buffer.send();
    call.inputs.push_back(buffer.on_target());
  }
  for (const OutputSpec& spec : tensor_case.outputs) {
    GuardedBuffer& buffer = outputs.emplace_back(target, spec.count * spec.type.bytes());
    buffer.fill(spec.count * spec.type.bytes(), fill);
    buffer.send();
    call.outputs.push_back(buffer.on_target());
  }
  {
    const HostModeScope mode;
    enter(context.watch, {.label = tensor_case.name});
    tensor_case.launch(call);
    if (target == Target::cuda) finish_device_work();
    leave(context.watch);
  }

  Launched launched;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Tensor& tensor = tensor_case.inputs[i];
    inputs[i].fetch();
    if (!inputs[i].guards_are_intact() ||
        !std::equal(tensor.data(), tensor.data() + tensor.size_in_bytes(), inputs[i].host())) {
      launched.trespass = fmt::format("writes to input {} or beside it", i);
    }
  }
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    outputs[i].fetch();
    if (!outputs[i].guards_are_intact()) launched.trespass = fmt::format("writes outside output {}", i);
    Tensor& tensor = launched.outputs.emplace_back(tensor_case.outputs[i].type, tensor_case.outputs[i].count);
    std::copy_n(outputs[i].host(), tensor.size_in_bytes(), tensor.data());
  }
  return launched;
}

}  // namespace halfcheck::verify
