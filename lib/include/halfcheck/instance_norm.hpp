#pragma once

#include <cstddef>
#include <cstdint>

#include <halfcheck/half.hpp>

#if HALFCHECK_WITH_CUDA && !defined(__HIPCC__)
#include <cuda_runtime_api.h>
#endif

// Instance norm: y = scale[c] * (x - mean) / sqrt(variance + epsilon) + bias[c], over each plane of each image.
//
// The tensor's type T and the weights' type W are each HalfBits or float, or each Bfloat16Bits or float.
// Tensors are dense and need no special
// alignment. `output` may be `input`, and `grad_input` may be `grad_output`. Results are deterministic and meet the
// `tight` contract of docs/instance-norm.md. A plane with a non-finite input comes out as NaN.
namespace halfcheck {

enum class Layout : std::uint8_t { channels_first, channels_last };

struct InstanceNorm {
  std::size_t images = 1;
  std::size_t channels = 1;
  // One to three spatial dimensions: leave the others at 1.
  std::size_t depth = 1;
  std::size_t height = 1;
  std::size_t width = 1;
  Layout layout = Layout::channels_first;
  double epsilon = 1e-5;  ///< Finite, and not negative.
  /// Leaky ReLU: negative results are multiplied by this. So 1 is no activation, and 0 is plain ReLU.
  float negative_slope = 1;

  constexpr std::size_t plane_size() const { return depth * height * width; }
  constexpr std::size_t planes() const { return images * channels; }
  constexpr std::size_t elements() const { return planes() * plane_size(); }
};

template <class T, class W>
struct InstanceNormForward {
  InstanceNorm norm{};
  const T* input = nullptr;
  const W* scale = nullptr;
  const W* bias = nullptr;
  T* output = nullptr;
};

/// The statistics are computed again from `input`, so the forward pass need save nothing.
template <class T, class W>
struct InstanceNormBackward {
  InstanceNorm norm{};
  const T* input = nullptr;
  const W* scale = nullptr;
  const W* bias = nullptr;
  const T* grad_output = nullptr;
  // Any of these may be null, and is then left out.
  T* grad_input = nullptr;
  W* grad_scale = nullptr;
  W* grad_bias = nullptr;
};

// Both throw std::invalid_argument for a bad parameter or a missing tensor.
template <class T, class W>
void instance_norm_on_host(const InstanceNormForward<T, W>& call);
template <class T, class W>
void instance_norm_on_host(const InstanceNormBackward<T, W>& call);

#if HALFCHECK_WITH_CUDA
/// The size of the device memory that either pass needs as scratch, for any T. It must be aligned to 16 bytes.
std::size_t instance_norm_workspace_bytes(const InstanceNorm& norm);

// These throw as the host's do. They only enqueue kernels, so a graph can capture them, and return the status of the
// launches.
template <class T, class W>
[[nodiscard]] cudaError_t instance_norm_on_device(const InstanceNormForward<T, W>& call, void* workspace,
                                                  cudaStream_t stream);
template <class T, class W>
[[nodiscard]] cudaError_t instance_norm_on_device(const InstanceNormBackward<T, W>& call, void* workspace,
                                                  cudaStream_t stream);
#endif

}  // namespace halfcheck
