#pragma once

#include <cstddef>
#include <cstdint>

#include <halfcheck/instance_norm.hpp>

#include <halfcheck/detail/vocabulary.hpp>
#include "verify/tensor/tensor.hpp"

// What an instance-norm kernel is given, and what it is held to. Of the library, only the parameters are used here.
namespace halfcheck::verify::instance_norm {

/// The tensors that a kernel returns.
enum class Role : std::uint8_t { output, grad_input, grad_scale, grad_bias };

constexpr bool is_per_channel(Role role) { return role == Role::grad_scale || role == Role::grad_bias; }

/// Every tensor is half, bfloat16 or float. Planes are numbered image * channels + channel, in either layout.
struct Problem {
  InstanceNorm norm{};
  Tensor input{};
  Tensor scale{};
  Tensor bias{};
  Tensor grad_output{};  ///< Empty without a backward pass.

  bool has_backward() const { return grad_output.size() != 0; }
  std::size_t count(Role role) const { return is_per_channel(role) ? norm.channels : norm.elements(); }

  /// As a framework has it: with two spatial axes, or three if there is a depth.
  Extents shape() const {
    Extents extents{norm.images, norm.height, norm.width};
    if (norm.depth != 1) extents.insert(extents.begin() + 1, norm.depth);
    extents.insert(norm.layout == Layout::channels_last ? extents.end() : extents.begin() + 1, norm.channels);
    return extents;
  }

  /// From one element of a plane to the next.
  std::size_t stride() const { return norm.layout == Layout::channels_last ? norm.channels : 1; }
  std::size_t offset(std::size_t plane, std::size_t position) const {
    const std::size_t lane = plane % stride();
    return (plane - lane) * norm.plane_size() + position * stride() + lane;
  }
  std::size_t plane_at(std::size_t offset) const {
    return offset / (norm.plane_size() * stride()) * stride() + offset % stride();
  }
  std::size_t position_at(std::size_t offset) const { return offset / stride() % norm.plane_size(); }
};

}  // namespace halfcheck::verify::instance_norm
