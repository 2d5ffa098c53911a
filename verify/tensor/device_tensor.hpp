#pragma once

#include <memory>

#include "verify/run/device/device.hpp"
#include "verify/tensor/tensor.hpp"

// Tensors that stay on a GPU. Unless it says otherwise, a function works on the calling thread's device.
namespace halfcheck::verify {

/// Contiguous elements at `data`, which `owner` keeps.
Tensor device_tensor(TensorSpec spec, const void* data, int ordinal, std::shared_ptr<void> owner);
const void* device_data(const Tensor& tensor);

// Each gives the tensor itself if it is there already.
Tensor on_host(Tensor tensor);
Tensor on_device(Tensor tensor, const Device& device);

/// Wherever the tensor is, and from any thread. Only the page that holds the element comes to the host.
std::uint64_t bits_of(const Tensor& tensor, std::size_t index);

/// Prepares bits_of() for elements that lie far apart, so that they come to the host in one copy.
void prefetch(const Tensor& tensor, const std::vector<std::size_t>& indices);

/// The sum of digest_term() over a tensor on the device, whose first element has that index.
std::uint64_t digest_on_device(const Tensor& tensor, std::uint64_t first_index);

}  // namespace halfcheck::verify
