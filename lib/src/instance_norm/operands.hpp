#pragma once

#include <cmath>
#include <cstddef>
#include <limits>
#include <stdexcept>
#include <string>
#include <type_traits>

#include <halfcheck/instance_norm.hpp>

// Where the elements and weights of an instance norm lie, and whether a call is valid.
namespace halfcheck::detail::norm {

struct Plane {
  std::size_t index;
  std::size_t channel;
  std::size_t first;  ///< The offset of its first element in the tensor.
};

struct Geometry {
  std::size_t images;
  std::size_t channels;
  std::size_t size;    ///< Of one plane.
  std::size_t stride;  ///< From one element of a plane to the next.

  explicit Geometry(const InstanceNorm& norm)
      : images(norm.images),
        channels(norm.channels),
        size(norm.plane_size()),
        stride(norm.layout == Layout::channels_last && size > 1 ? channels : 1) {}

  HALFCHECK_HOST_DEVICE std::size_t planes() const { return images * channels; }
  HALFCHECK_HOST_DEVICE Plane contiguous_plane(std::size_t index) const {
    return {index, index % channels, index * size};
  }
  HALFCHECK_HOST_DEVICE Plane interleaved_plane(std::size_t image, std::size_t channel) const {
    return {image * channels + channel, channel, image * channels * size + channel};
  }
  HALFCHECK_HOST_DEVICE Plane plane(std::size_t index) const {
    return stride == 1 ? contiguous_plane(index) : interleaved_plane(index / channels, index % channels);
  }
};

/// Scale and bias are read once for each plane, so their type is chosen at run time. That saves kernels.
struct Weights {
  const void* scale;
  const void* bias;
  bool half;
  bool bfloat;

  template <class W>
  static Weights of(const W* scale, const W* bias) {
    return {scale, bias, std::is_same_v<W, HalfBits>, std::is_same_v<W, Bfloat16Bits>};
  }
  HALFCHECK_HOST_DEVICE float read(const void* array, std::size_t channel) const {
    if (bfloat) return widen(static_cast<const Bfloat16Bits*>(array)[channel]);
    return half ? widen(static_cast<const HalfBits*>(array)[channel]) : static_cast<const float*>(array)[channel];
  }
  HALFCHECK_HOST_DEVICE void write(void* array, std::size_t channel, float value) const {
    if (array == nullptr) return;
    if (half) {
      static_cast<HalfBits*>(array)[channel] = narrow(value);
    } else if (bfloat) {
      static_cast<Bfloat16Bits*>(array)[channel] = narrow_to<Bfloat16Bits>(value);
    } else {
      static_cast<float*>(array)[channel] = value;
    }
  }
};

/// Throws std::invalid_argument. An empty tensor needs no addresses.
template <class... T>
void require_valid(const InstanceNorm& norm, const T*... addresses) {
  const auto require = [](bool holds, const char* message) {
    if (!holds) throw std::invalid_argument(std::string("instance norm: ") + message);
  };
  require(std::isfinite(norm.epsilon) && norm.epsilon >= 0, "epsilon must be finite and not negative");
  require(std::isfinite(norm.negative_slope), "negative_slope must be finite");
  std::size_t room = std::numeric_limits<std::size_t>::max() / 256;  // the workspace's size must fit too
  for (const std::size_t extent : {norm.images, norm.channels, norm.depth, norm.height, norm.width}) {
    require(extent <= room, "the tensor is too large to address");
    if (extent != 0) room /= extent;
  }
  require(norm.elements() == 0 || ((addresses != nullptr) && ...), "a tensor or the workspace is null");
}

}  // namespace halfcheck::detail::norm
