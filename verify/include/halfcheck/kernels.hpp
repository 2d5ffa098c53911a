#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <type_traits>

#include <halfcheck/detail/erased.hpp>
#include <halfcheck/instance_norm.hpp>
#include <halfcheck/report.hpp>
#include <halfcheck/roi_pool.hpp>

struct CUstream_st;  // NOLINT(readability-identifier-naming): CUDA's name

// Checks a ROI pool or an instance norm of your own on the built-in cases. docs/own-cpp.md is the guide.
// Give either pass, or both. They are called from one thread at a time, with tensors on the kernel's target.
namespace halfcheck {

/// A cudaStream_t. It is null on the host.
using Stream = CUstream_st*;

/// T is HalfBits, Bfloat16Bits, float or double. `call.boxes.data()` points to Box, which is T or a wider type, and
/// never Bfloat16Bits.
template <class T, class Box = std::conditional_t<std::is_same_v<T, Bfloat16Bits>, float, T>>
struct RoiPoolKernel {
  Target target = Target::cpu;
  RoiPoolContract contract{};
  bool has_argmax = true;
  bool takes_invalid_boxes = false;  ///< They are safe, and give only empty bins. Otherwise it is given none.
  std::function<void(const RoiPoolForward<T>& call, Stream stream)> forward{};
  std::function<void(const RoiPoolBackward<T>& call, Stream stream)> backward{};
};

/// T and W, the type of scale and bias, are each HalfBits, Bfloat16Bits or float.
template <class T, class W = T>
struct InstanceNormKernel {
  Target target = Target::cpu;
  InstanceNormContract contract{};
  bool takes_channels_first = true;
  bool takes_channels_last = false;
  bool takes_leaky_relu = false;
  std::function<void(const InstanceNormForward<T, W>& call, Stream stream)> forward{};
  std::function<void(const InstanceNormBackward<T, W>& call, Stream stream)> backward{};
};

namespace detail {

struct ErasedRoiPool : Erased {
  RoiPoolContract contract{};
};

struct ErasedInstanceNorm : Erased {
  InstanceNormContract contract{};
  bool takes_channels_first = true;
  bool takes_channels_last = false;
};

template <class T>
  requires std::is_same_v<T, HalfBits> || std::is_same_v<T, Bfloat16Bits> || std::is_floating_point_v<T>
inline constexpr std::uint32_t abi_type =
    sizeof(T) == 2 ? (std::is_same_v<T, HalfBits> ? HALFCHECK_F16 : HALFCHECK_BF16)
                   : (sizeof(T) == 4 ? HALFCHECK_F32 : HALFCHECK_F64);

template <class T, class Parameter, class Kernel>
Erased hold(const Kernel& kernel, int flags) {
  Erased erased{.state = std::make_shared<Kernel>(kernel)};
  erased.subject.target = kernel.target == Target::cpu ? HALFCHECK_ON_CPU : HALFCHECK_ON_CUDA;
  erased.subject.context = erased.state.get();
  erased.subject.tensor_type = abi_type<T>;
  erased.subject.parameter_type = abi_type<Parameter>;
  erased.subject.flags = static_cast<std::uint32_t>(flags);
  return erased;
}

inline RoiPoolShape shape_of(const halfcheck_roi_pool& call) {
  return {call.images, call.channels, call.height, call.width, call.rois, call.pooled_height, call.pooled_width};
}

inline InstanceNorm norm_of(const halfcheck_instance_norm& call) {
  const Layout layout = call.channels_last != 0 ? Layout::channels_last : Layout::channels_first;
  return {call.images, call.channels, call.depth, call.height, call.width, layout, call.epsilon, call.negative_slope};
}

template <class T, class Box>
ErasedRoiPool erase(const RoiPoolKernel<T, Box>& kernel) {
  using Kernel = RoiPoolKernel<T, Box>;
  const int flags =
      (kernel.has_argmax ? 0 : HALFCHECK_NO_ARGMAX) | (kernel.takes_invalid_boxes ? HALFCHECK_TAKES_INVALID_BOXES : 0);
  ErasedRoiPool erased{hold<T, Box>(kernel, flags), kernel.contract};
  if (kernel.forward) {
    erased.subject.roi_pool_forward = [](void* context, const halfcheck_roi_pool* call) {
      const Kernel& held = *static_cast<const Kernel*>(context);
      held.forward({shape_of(*call), call->spatial_scale, held.contract, static_cast<const T*>(call->input),
                    static_cast<const Box*>(call->boxes), static_cast<T*>(call->output), call->argmax},
                   static_cast<Stream>(call->stream));
      return 0;
    };
  }
  if (kernel.backward) {
    erased.subject.roi_pool_backward = [](void* context, const halfcheck_roi_pool* call) {
      static_cast<const Kernel*>(context)->backward(
          {shape_of(*call), static_cast<const Box*>(call->boxes), static_cast<const T*>(call->grad_output),
           call->argmax, static_cast<T*>(call->grad_input)},
          static_cast<Stream>(call->stream));
      return 0;
    };
  }
  return erased;
}

template <class T, class W>
ErasedInstanceNorm erase(const InstanceNormKernel<T, W>& kernel) {
  using Kernel = InstanceNormKernel<T, W>;
  ErasedInstanceNorm erased{hold<T, W>(kernel, kernel.takes_leaky_relu ? HALFCHECK_TAKES_LEAKY_RELU : 0),
                            kernel.contract, kernel.takes_channels_first, kernel.takes_channels_last};
  if (kernel.forward) {
    erased.subject.instance_norm_forward = [](void* context, const halfcheck_instance_norm* call) {
      static_cast<const Kernel*>(context)->forward(
          {norm_of(*call), static_cast<const T*>(call->input), static_cast<const W*>(call->scale),
           static_cast<const W*>(call->bias), static_cast<T*>(call->output)},
          static_cast<Stream>(call->stream));
      return 0;
    };
  }
  if (kernel.backward) {
    erased.subject.instance_norm_backward = [](void* context, const halfcheck_instance_norm* call) {
      static_cast<const Kernel*>(context)->backward(
          {norm_of(*call), static_cast<const T*>(call->input), static_cast<const W*>(call->scale),
           static_cast<const W*>(call->bias), static_cast<const T*>(call->grad_output),
           static_cast<T*>(call->grad_input), static_cast<W*>(call->grad_scale), static_cast<W*>(call->grad_bias)},
          static_cast<Stream>(call->stream));
      return 0;
    };
  }
  return erased;
}

Report sweep(const ErasedRoiPool& kernel, const Options& options);
Report sweep(const ErasedInstanceNorm& kernel, const Options& options);

}  // namespace detail

template <class T, class Box>
[[nodiscard]] Report sweep(const RoiPoolKernel<T, Box>& kernel, const Options& options = {}) {
  return detail::sweep(detail::erase(kernel), options);
}

/// The summary and the JSON hold the kernel's safe envelope.
template <class T, class W>
[[nodiscard]] Report sweep(const InstanceNormKernel<T, W>& kernel, const Options& options = {}) {
  return detail::sweep(detail::erase(kernel), options);
}

}  // namespace halfcheck
