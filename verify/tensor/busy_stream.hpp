#pragma once

#include <chrono>
#include <memory>
#include <vector>

#include "verify/run/device/device.hpp"
#include "verify/tensor/tensor.hpp"

namespace halfcheck::verify {

/// While it lasts, `thread_stream()` is a side stream that no other waits for. The arguments hold zeros until that
/// stream writes them again, after `pause`, so a kernel that is launched on any other reads the zeros.
class BusyStream {
 public:
  BusyStream(const std::vector<TensorRef>& arguments, std::chrono::milliseconds pause);

  static bool is_active();

 private:
  std::vector<DeviceBuffer> copies_;
  std::unique_ptr<void, void (*)(void*)> replaced_{thread_stream(), [](void* stream) { thread_stream() = stream; }};
};

}  // namespace halfcheck::verify
