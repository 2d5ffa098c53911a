#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "verify/run/device/device.hpp"

namespace halfcheck::verify {

/// One kernel of a file of machine code. It stays loaded until the process ends. Throws CudaError.
class CubinKernel {
 public:
  static constexpr unsigned block_threads = 256;

  CubinKernel(const Device& device, const std::string& path, const std::string& name);

  /// Another kernel of the same file, which is not loaded again.
  CubinKernel sibling(const std::string& name) const;

  /// Enqueues at least `threads` threads on `cudaStreamPerThread`.
  void launch(std::size_t threads, std::span<void*> arguments) const;

 private:
  void* module_ = nullptr;
  void* function_ = nullptr;
};

}  // namespace halfcheck::verify
