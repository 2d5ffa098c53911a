#include <fmt/format.h>

#include <halfcheck/roi_pool.hpp>

#include "verify/catalogue/kernels/kernels.hpp"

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
  if (target == Target::cuda) return require(cuda::roi_pool_forward(typed, static_cast<cudaStream_t>(thread_stream())));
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
  if (target == Target::cuda)
    return require(cuda::roi_pool_backward(typed, static_cast<cudaStream_t>(thread_stream())));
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

void add_checks_on(Target target, std::vector<Check>& checks) {
  const Kernel half = library_kernel(target, F16::type);
  const Kernel single = library_kernel(target, F32::type);
  const Kernel wide = library_kernel(target, F64::type);
  const Kernel preset_half = library_kernel(target, F16::type, torchvision_roi_pool<HalfBits>);
  const Kernel preset_single = library_kernel(target, F32::type, torchvision_roi_pool<float>);
  const Kernel propagating = library_kernel(target, F16::type, {.nan = RoiNan::propagate});
  const Kernel from_lowest = library_kernel(target, F16::type, {.no_winner = RoiNoWinner::lowest});

  checks.push_back(forward_check(half, "halfcheck", Suite::values));
  checks.push_back(forward_check(single, "halfcheck/f32", Suite::values));
  checks.push_back(forward_check(wide, "halfcheck/f64", Suite::values));
  checks.push_back(forward_check(propagating, "halfcheck/propagate", Suite::values));
  checks.push_back(forward_check(preset_half, "halfcheck/torchvision", Suite::values));
  checks.push_back(forward_check(preset_single, "halfcheck/torchvision-f32", Suite::values));
  for (const auto& [kernel, prefix] :
       {std::pair{&half, ""}, {&preset_half, "torchvision-"}, {&preset_single, "torchvision-f32-"}}) {
    checks.push_back(forward_check(*kernel, fmt::format("halfcheck/{}boxes", prefix), Suite::boxes));
    // Each scale is a launch of its own, so on a device this sweep takes longer than one of 2^32 pairs.
    if (target == Target::cpu || kernel == &half) {
      checks.push_back(forward_check(*kernel, fmt::format("halfcheck/{}scales", prefix), Suite::scales));
    }
    checks.push_back(forward_check(*kernel, fmt::format("halfcheck/{}sizes", prefix), Suite::sizes));
  }
  checks.push_back(backward_check(half, "halfcheck/backward"));
  checks.push_back(backward_check(single, "halfcheck/backward-f32"));
  checks.push_back(backward_check(wide, "halfcheck/backward-f64"));

  checks.push_back(pair_check({.before = half}, "halfcheck/pairs"));
  checks.push_back(pair_check({.before = half, .stacked = true}, "halfcheck/stacked-pairs"));
  checks.push_back(pair_check({.before = native_half_kernel(target), .after = half}, "claim/accumulation-type",
                              "comparing in float instead of half changes nothing"));
  checks.push_back(pair_check({.before = half, .after = from_lowest, .changes_up_to_lowest = true}, "claim/lowest",
                              "starting from lowest() changes just the windows with no cell above -65504: those of "
                              "only NaN and -inf give -65504 for -inf, and the others lose their argmax"));
}

}  // namespace

RoiBoxes boxes_of(Type type, const void* boxes) {
  if (type == F16::type) return static_cast<const HalfBits*>(boxes);
  if (type == F32::type) return static_cast<const float*>(boxes);
  return static_cast<const double*>(boxes);
}

Kernel library_kernel(Target target, Type type, const RoiPoolContract& contract) {
  if (type == F16::type) return kernel_for<HalfBits>(target, type, contract);
  if (type == BF16::type) return kernel_for<Bfloat16Bits>(target, type, contract);
  return type == F32::type ? kernel_for<float>(target, type, contract) : kernel_for<double>(target, type, contract);
}

void add_checks(std::vector<Check>& checks) {
  for (const Target target : {Target::cpu, Target::cuda}) add_checks_on(target, checks);
}

void add_later_checks(std::vector<Check>& checks) {
  for (const Target target : {Target::cpu, Target::cuda}) {
    for (const bool is_backward : {false, true})
      checks.push_back(shape_check_of(library_kernel(target, F16::type), "halfcheck", is_backward));
    const Kernel bfloat = library_kernel(target, BF16::type);
    checks.push_back(forward_check(bfloat, "halfcheck/bf16", Suite::values));
    checks.push_back(backward_check(bfloat, "halfcheck/backward-bf16"));
    const Kernel mixed =
        library_kernel(target, F16::type, {.geometry = RoiGeometry::float32, .edges = RoiGeometry::float64});
    checks.push_back(forward_check(mixed, "halfcheck/mixed-geometry-sizes", Suite::sizes));
  }
}

}  // namespace halfcheck::verify::roi_pool
