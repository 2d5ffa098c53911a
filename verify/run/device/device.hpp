#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>
#include "verify/system/enum_names.hpp"

// All that the engine needs of CUDA, with none of its headers. Work goes to `thread_stream()`.
// A build without the toolkit has the same functions, and finds no device.
namespace halfcheck::verify {

struct CudaError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct OutOfDeviceMemory : CudaError {
  using CudaError::CudaError;
};

/// What a search for a GPU found.
struct Device {
  enum class State : std::uint8_t { ready, absent, unusable, no_such_ordinal };

  State state = State::absent;
  std::string problem{};  ///< Why the state is not `ready`.
  int ordinal = 0;
  int count = 0;
  std::string name{};
  std::string driver{};
  int capability = 0;  ///< 90 for an H100.

  bool is_ready() const { return state == State::ready; }
};

Device find_device(int ordinal);

/// `cudaStreamPerThread`, whose value is part of CUDA's ABI, unless a BusyStream stands in for it.
inline void*& thread_stream() {
  thread_local void* stream = reinterpret_cast<void*>(2);  // NOLINT(performance-no-int-to-ptr)
  return stream;
}

// These throw CudaError.
void use_device(const Device& device);  ///< For the calling thread.
void* allocate_on_device(std::size_t bytes);
void release_on_device(void* memory) noexcept;
/// For the thread's stream alone. Neither this nor its release waits, and later work there may reuse the memory.
std::shared_ptr<void> enqueue_allocation(std::size_t bytes);
void copy_to_device(void* destination, const void* source, std::size_t bytes);
void copy_to_host(void* destination, const void* source, std::size_t bytes);
/// `source` may go at once, since CUDA stages pageable memory.
void enqueue_upload(void* destination, const void* source, std::size_t bytes);
void enqueue_copy(void* destination, const void* source, std::size_t bytes);  ///< Within the device.
void enqueue_fill(void* destination, std::size_t bytes, std::byte value);
void enqueue_pause(std::chrono::milliseconds pause);
std::size_t free_device_bytes();
/// Reports a failed launch, then waits for the thread's stream and reports a fault in it.
void finish_device_work();

/// A stream with a handle that another CUDA runtime in the process can be given. It is never destroyed.
void* create_stream();
/// One such for each device, the same at every call.
void* side_stream();
void finish_stream(void* stream);

class DeviceBuffer {
 public:
  DeviceBuffer() = default;
  explicit DeviceBuffer(std::size_t bytes) : data_(static_cast<std::byte*>(allocate_on_device(bytes))) {}
  DeviceBuffer(const DeviceBuffer&) = delete;
  DeviceBuffer& operator=(const DeviceBuffer&) = delete;
  DeviceBuffer(DeviceBuffer&& other) noexcept : data_(std::exchange(other.data_, nullptr)) {}
  DeviceBuffer& operator=(DeviceBuffer&& other) noexcept {
    std::swap(data_, other.data_);
    return *this;
  }
  ~DeviceBuffer() {
    if (data_ != nullptr) release_on_device(data_);
  }

  std::byte* data() const { return data_; }

 private:
  std::byte* data_ = nullptr;
};

}  // namespace halfcheck::verify
