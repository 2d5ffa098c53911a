// The device layer of a build without the CUDA Toolkit.
#include "verify/run/device/device.hpp"

#if !HALFCHECK_WITH_CUDA
namespace halfcheck::verify {
namespace {
constexpr const char* no_toolkit = "halfcheck was built without the CUDA Toolkit";
}

Device find_device(int /*ordinal*/) { return {.state = Device::State::absent, .problem = no_toolkit}; }
void use_device(const Device& /*device*/) { throw CudaError(no_toolkit); }
void* allocate_on_device(std::size_t /*bytes*/) { throw CudaError(no_toolkit); }
void release_on_device(void* /*memory*/) noexcept {}
std::shared_ptr<void> enqueue_allocation(std::size_t /*bytes*/) { throw CudaError(no_toolkit); }
void copy_to_device(void* /*destination*/, const void* /*source*/, std::size_t /*bytes*/) {
  throw CudaError(no_toolkit);
}
void copy_to_host(void* /*destination*/, const void* /*source*/, std::size_t /*bytes*/) { throw CudaError(no_toolkit); }
void enqueue_upload(void* /*destination*/, const void* /*source*/, std::size_t /*bytes*/) {
  throw CudaError(no_toolkit);
}
void enqueue_copy(void* /*destination*/, const void* /*source*/, std::size_t /*bytes*/) { throw CudaError(no_toolkit); }
void enqueue_fill(void* /*destination*/, std::size_t /*bytes*/, std::byte /*value*/) { throw CudaError(no_toolkit); }
void enqueue_pause(std::chrono::milliseconds /*pause*/) { throw CudaError(no_toolkit); }
std::size_t free_device_bytes() { throw CudaError(no_toolkit); }
void* create_stream() { throw CudaError(no_toolkit); }
void* side_stream() { throw CudaError(no_toolkit); }
void finish_stream(void* /*stream*/) { throw CudaError(no_toolkit); }
void finish_device_work() { throw CudaError(no_toolkit); }

}  // namespace halfcheck::verify
#endif
