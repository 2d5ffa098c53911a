// The device layer of a build with the CUDA Toolkit.
#include "verify/run/device/device.hpp"

#if HALFCHECK_WITH_CUDA
#include <filesystem>
#include <fstream>
#include <map>
#include <mutex>
#include <string>
#include <thread>

#include <cuda_runtime_api.h>
#include <fmt/format.h>

namespace halfcheck::verify {
namespace {

cudaStream_t own_stream() { return static_cast<cudaStream_t>(thread_stream()); }

std::string describe(cudaError_t status) {
  return fmt::format("{} ({})", cudaGetErrorString(status), cudaGetErrorName(status));
}

std::string advice_on(cudaError_t status) {
  int ordinal = 0;
  cudaDeviceProp properties{};
  if (status != cudaErrorNoKernelImageForDevice || cudaGetDevice(&ordinal) != cudaSuccess ||
      cudaGetDeviceProperties(&properties, ordinal) != cudaSuccess)
    return "";
  return fmt::format(
      "; this GPU is sm_{0}{1} and the code was built for another, so build again with "
      "-DCMAKE_CUDA_ARCHITECTURES={0}{1}-real",
      properties.major, properties.minor);
}

void require(cudaError_t status, const char* step) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // an error that is not sticky must not be blamed on the next check too
  const std::string message = fmt::format("CUDA error in {}: {}{}", step, describe(status), advice_on(status));
  if (status == cudaErrorMemoryAllocation) throw OutOfDeviceMemory(message);
  throw CudaError(message);
}

constexpr std::size_t pool_bytes = 1 << 27;

/// That of the current device. A check makes thousands of small buffers, and the driver is slow to map each.
cudaMemPool_t pool() {
  static std::mutex mutex;
  static std::map<int, cudaMemPool_t> pools;
  cudaMemPoolProps properties{.allocType = cudaMemAllocationTypePinned, .location = {cudaMemLocationTypeDevice}};
  require(cudaGetDevice(&properties.location.id), "finding the device");
  const std::scoped_lock lock(mutex);
  cudaMemPool_t& own = pools[properties.location.id];
  if (std::uint64_t kept = pool_bytes; own == nullptr) {
    require(cudaMemPoolCreate(&own, &properties), "making a pool of memory");
    require(cudaMemPoolSetAttribute(own, cudaMemPoolAttrReleaseThreshold, &kept), "making a pool of memory");
  }
  return own;
}

std::string version_text(int version) { return fmt::format("{}.{}", version / 1000, version % 1000 / 10); }

/// The driver's release, which only the kernel module tells, and the CUDA version that it supports.
std::string driver_text(int api_version) {
  std::ifstream file("/proc/driver/nvidia/version");
  std::string word;
  while (file >> word && word != "GCC") {
    const bool is_release =
        word.find_first_not_of("0123456789.") == std::string::npos && word.find('.') != std::string::npos;
    if (is_release) return fmt::format("{}, CUDA {}", word, version_text(api_version));
  }
  return "CUDA " + version_text(api_version);
}

}  // namespace

Device find_device(int ordinal) {
  using enum Device::State;
  int api_version = 0;
  if (cudaDriverGetVersion(&api_version) != cudaSuccess || api_version == 0) {
    std::error_code ignored;
    if (std::filesystem::exists("/dev/nvidiactl", ignored)) {
      return {.state = unusable,
              .problem = "this machine has an NVIDIA device, but its driver library cannot be loaded"};
    }
    return {.state = absent, .problem = "no NVIDIA driver was found"};
  }
  Device device{.state = ready, .ordinal = ordinal, .driver = driver_text(api_version)};
  const cudaError_t counted = cudaGetDeviceCount(&device.count);
  // The toolkit's stub library stands in for a driver on build machines.
  if (counted == cudaErrorNoDevice || counted == cudaErrorStubLibrary) {
    return {.state = absent, .problem = "no CUDA device was found"};
  }
  try {
    require(counted, "counting devices");
    if (ordinal >= device.count)
      return {.state = no_such_ordinal, .problem = "there is no such device", .count = device.count};
    cudaDeviceProp properties{};
    require(cudaGetDeviceProperties(&properties, ordinal), "reading the device's properties");
    device.name = static_cast<const char*>(properties.name);
    device.capability = 10 * properties.major + properties.minor;
    use_device(device);
  } catch (const CudaError& error) {
    device.state = unusable;
    device.problem = error.what();
  }
  return device;
}

void use_device(const Device& device) { require(cudaSetDevice(device.ordinal), "selecting the device"); }

void* allocate_on_device(std::size_t bytes) {
  void* memory = nullptr;
  if (bytes > pool_bytes / 8) {
    require(cudaMalloc(&memory, bytes), "allocating device memory");
  } else {
    require(cudaMallocFromPoolAsync(&memory, bytes, pool(), cudaStreamPerThread), "allocating device memory");
    require(cudaStreamSynchronize(cudaStreamPerThread), "allocating device memory");
  }
  return memory;
}

void release_on_device(void* memory) noexcept {
  // This fails only after a sticky error, which the call that met it has reported and every later call will too.
  // Any stream may still use it, and cudaFree does not wait for a pool's memory.
  if (cudaDeviceSynchronize() != cudaSuccess || cudaFree(memory) != cudaSuccess) cudaGetLastError();
}

std::shared_ptr<void> enqueue_allocation(std::size_t bytes) {
  void* memory = nullptr;
  require(cudaMallocFromPoolAsync(&memory, bytes, pool(), own_stream()), "allocating device memory");
  return {memory, [](void* own) { cudaFreeAsync(own, own_stream()); }};
}

void enqueue_upload(void* destination, const void* source, std::size_t bytes) {
  require(cudaMemcpyAsync(destination, source, bytes, cudaMemcpyHostToDevice, own_stream()), "a copy to the device");
}

void copy_to_device(void* destination, const void* source, std::size_t bytes) {
  enqueue_upload(destination, source, bytes);
  require(cudaStreamSynchronize(own_stream()), "a copy to the device");
}

void copy_to_host(void* destination, const void* source, std::size_t bytes) {
  require(cudaMemcpyAsync(destination, source, bytes, cudaMemcpyDeviceToHost, own_stream()), "a copy to the host");
  require(cudaStreamSynchronize(own_stream()), "a copy to the host");
}

void enqueue_copy(void* destination, const void* source, std::size_t bytes) {
  require(cudaMemcpyAsync(destination, source, bytes, cudaMemcpyDeviceToDevice, own_stream()),
          "a copy within the device");
}

void enqueue_fill(void* destination, std::size_t bytes, std::byte value) {
  require(cudaMemsetAsync(destination, static_cast<int>(value), bytes, own_stream()), "a fill");
}

void enqueue_pause(std::chrono::milliseconds pause) {
  const auto sleep = [](void* count) {
    std::this_thread::sleep_for(std::chrono::milliseconds(reinterpret_cast<std::intptr_t>(count)));
  };
  // NOLINTNEXTLINE(performance-no-int-to-ptr): it is only carried
  require(cudaLaunchHostFunc(own_stream(), sleep, reinterpret_cast<void*>(pause.count())), "a pause");
}

std::size_t free_device_bytes() {
  std::size_t available = 0;
  std::size_t total = 0;
  require(cudaMemGetInfo(&available, &total), "asking for the free memory");
  return available;
}

void* create_stream() {
  cudaStream_t stream = nullptr;
  require(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  return stream;
}

void* side_stream() {
  static std::mutex mutex;
  static std::map<int, void*> streams;
  int ordinal = 0;
  require(cudaGetDevice(&ordinal), "asking for the device");
  const std::scoped_lock lock(mutex);
  void*& stream = streams[ordinal];
  if (stream == nullptr) stream = create_stream();
  return stream;
}

void finish_stream(void* stream) { require(cudaStreamSynchronize(static_cast<cudaStream_t>(stream)), "a kernel"); }

void finish_device_work() {
  require(cudaGetLastError(), "a kernel launch");
  require(cudaStreamSynchronize(own_stream()), "a kernel");
}

}  // namespace halfcheck::verify
#endif
