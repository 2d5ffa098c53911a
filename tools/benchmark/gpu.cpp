// The benchmark's GPU, and timing on it.
#include <memory>
#include <type_traits>

#include "tools/benchmark/measure.hpp"

#if HALFCHECK_WITH_CUDA
#include <cuda_runtime_api.h>
#endif

namespace halfcheck::bench {

verify::RunContext& gpu_context() {
  static const verify::Device device = verify::find_device(0);
  if (device.state == verify::Device::State::absent) throw Unavailable(device.problem);
  if (!device.is_ready()) throw verify::CudaError(device.problem);
  static verify::RunContext context{.device = device};
  verify::use_device(device);
  return context;
}

#if HALFCHECK_WITH_CUDA
namespace {

using Event = std::unique_ptr<std::remove_pointer_t<cudaEvent_t>, decltype(&cudaEventDestroy)>;

void require(cudaError_t status) {
  if (status != cudaSuccess) throw verify::CudaError(cudaGetErrorString(status));
}

Event make_event() {
  cudaEvent_t event = nullptr;
  require(cudaEventCreate(&event));
  return {event, &cudaEventDestroy};
}

}  // namespace

double device_seconds(const std::function<void()>& enqueue) {
  gpu_context();
  const Event start = make_event();
  const Event stop = make_event();
  require(cudaEventRecord(start.get(), cudaStreamPerThread));
  enqueue();
  require(cudaEventRecord(stop.get(), cudaStreamPerThread));
  verify::finish_device_work();
  float milliseconds = 0;
  require(cudaEventElapsedTime(&milliseconds, start.get(), stop.get()));
  return milliseconds * 1e-3;
}
#else
double device_seconds(const std::function<void()>& /*enqueue*/) { throw Unavailable(verify::find_device(0).problem); }
#endif

}  // namespace halfcheck::bench
