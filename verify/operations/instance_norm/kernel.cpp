#include "verify/operations/instance_norm/kernel.hpp"

#include <string>

#include "verify/run/device/device.hpp"

namespace halfcheck::verify::instance_norm {
namespace {

template <class T, class W, class Run>
void run_as(const NormCall& call, Run run) {
  const auto* input = static_cast<const T*>(call.input);
  const auto* scale = static_cast<const W*>(call.scale);
  const auto* bias = static_cast<const W*>(call.bias);
  if (call.grad_output == nullptr) {
    run(InstanceNormForward<T, W>{call.norm, input, scale, bias, static_cast<T*>(call.output)});
  } else {
    run(InstanceNormBackward<T, W>{call.norm, input, scale, bias, static_cast<const T*>(call.grad_output),
                                   static_cast<T*>(call.grad_input), static_cast<W*>(call.grad_scale),
                                   static_cast<W*>(call.grad_bias)});
  }
}

/// Calls `run` with the library's typed form of the call.
template <class Run>
void run_typed(const NormCall& call, Run run) {
  const bool half_weights = call.weights == F16::type;
  if (call.type == F16::type) {
    half_weights ? run_as<HalfBits, HalfBits>(call, run) : run_as<HalfBits, float>(call, run);
  } else {
    half_weights ? run_as<float, HalfBits>(call, run) : run_as<float, float>(call, run);
  }
}

}  // namespace

void library_on_host(const NormCall& call) {
  run_typed(call, [](const auto& typed) { instance_norm_on_host(typed); });
}

void library_on_device([[maybe_unused]] const NormCall& call) {
#if HALFCHECK_WITH_CUDA
  const DeviceBuffer workspace(instance_norm_workspace_bytes(call.norm));
  run_typed(call, [&](const auto& typed) {
    const cudaError_t status = instance_norm_on_device(typed, workspace.data(), cudaStreamPerThread);
    if (status != cudaSuccess)
      throw CudaError(std::string("CUDA error in instance norm: ") + cudaGetErrorString(status));
  });
#endif
  finish_device_work();
}

}  // namespace halfcheck::verify::instance_norm
