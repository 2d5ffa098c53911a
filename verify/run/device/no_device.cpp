// The device layer of a build without device code.
#include <string_view>

#include "verify/build_info.hpp"
#include "verify/run/device/device.hpp"

#if !HALFCHECK_WITH_CUDA
namespace halfcheck::verify {
namespace {
constexpr const char* no_code = std::string_view(build::cuda) == "none"
                                    ? "halfcheck was built without the CUDA Toolkit"
                                    : "halfcheck was built without device code, which `tools/dev build` adds";
}  // namespace

Device find_device(int /*ordinal*/) { return {.state = Device::State::absent, .problem = no_code}; }
void use_device(const Device& /*device*/) { throw CudaError(no_code); }
void* allocate_on_device(std::size_t /*bytes*/) { throw CudaError(no_code); }
void release_on_device(void* /*memory*/) noexcept {}
std::shared_ptr<void> enqueue_allocation(std::size_t /*bytes*/) { throw CudaError(no_code); }
void copy_to_device(void* /*destination*/, const void* /*source*/, std::size_t /*bytes*/) { throw CudaError(no_code); }
void copy_to_host(void* /*destination*/, const void* /*source*/, std::size_t /*bytes*/) { throw CudaError(no_code); }
void enqueue_upload(void* /*destination*/, const void* /*source*/, std::size_t /*bytes*/) { throw CudaError(no_code); }
void enqueue_copy(void* /*destination*/, const void* /*source*/, std::size_t /*bytes*/) { throw CudaError(no_code); }
void enqueue_fill(void* /*destination*/, std::size_t /*bytes*/, std::byte /*value*/) { throw CudaError(no_code); }
void enqueue_pause(std::chrono::milliseconds /*pause*/) { throw CudaError(no_code); }
std::size_t free_device_bytes() { throw CudaError(no_code); }
void* create_stream() { throw CudaError(no_code); }
void* side_stream() { throw CudaError(no_code); }
void finish_stream(void* /*stream*/) { throw CudaError(no_code); }
void finish_device_work() { throw CudaError(no_code); }

}  // namespace halfcheck::verify
#endif
