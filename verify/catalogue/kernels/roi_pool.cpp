#include <halfcheck/roi_pool.hpp>

#include "verify/operations/roi_pool/kernel.hpp"

namespace halfcheck::verify::roi_pool {
namespace {

#if HALFCHECK_WITH_CUDA
void require(cudaError_t status) {
  if (status != cudaSuccess) throw CudaError(std::string("CUDA error in roi_pool: ") + cudaGetErrorString(status));
}
#endif

template <class T>
void forward([[maybe_unused]] Target target, const RoiPoolContract& contract, const ForwardCall& call) {
  const RoiPoolForward<T> typed{.shape = call.shape,
                                .spatial_scale = call.scale,
                                .contract = contract,
                                .input = static_cast<const T*>(call.input),
                                .boxes = boxes_of(call.box_type, call.boxes),
                                .output = static_cast<T*>(call.output),
                                .argmax = call.argmax};
#if HALFCHECK_WITH_CUDA
  if (target == Target::cuda) return require(cuda::roi_pool_forward(typed, cudaStreamPerThread));
#endif
  roi_pool_forward(typed);
}

template <class T>
void backward([[maybe_unused]] Target target, const BackwardCall& call) {
  const RoiPoolBackward<T> typed{.shape = call.shape,
                                 .boxes = boxes_of(call.box_type, call.boxes),
                                 .grad_output = static_cast<const T*>(call.grad_output),
                                 .argmax = call.argmax,
                                 .grad_input = static_cast<T*>(call.grad_input)};
#if HALFCHECK_WITH_CUDA
  if (target == Target::cuda) return require(cuda::roi_pool_backward(typed, cudaStreamPerThread));
#endif
  roi_pool_backward(typed);
}

template <class T>
Kernel kernel_for(Target target, Type type, const RoiPoolContract& contract) {
  return {.target = target,
          .type = type,
          .model = {.contract = contract, .invalid_boxes_are_empty = true},
          .forward = [target, contract](const ForwardCall& call) { forward<T>(target, contract, call); },
          .backward = [target](const BackwardCall& call) { backward<T>(target, call); }};
}

}  // namespace

RoiBoxes boxes_of(Type type, const void* boxes) {
  if (type == F16::type) return static_cast<const HalfBits*>(boxes);
  if (type == F32::type) return static_cast<const float*>(boxes);
  return static_cast<const double*>(boxes);
}

Kernel library_kernel(Target target, Type type, const RoiPoolContract& contract) {
  if (type == F16::type) return kernel_for<HalfBits>(target, type, contract);
  return type == F32::type ? kernel_for<float>(target, type, contract) : kernel_for<double>(target, type, contract);
}

}  // namespace halfcheck::verify::roi_pool
