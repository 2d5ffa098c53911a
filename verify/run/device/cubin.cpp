// Through the driver, since the runtime loads a cubin only from CUDA 12.8 on.
#include "verify/run/device/cubin.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

namespace halfcheck::verify {
namespace {

template <class... Arguments>
void call_driver(const char* name, Arguments... arguments) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
  void* const function = driver == nullptr ? nullptr : dlsym(driver, name);
  if (function == nullptr) throw CudaError(fmt::format("the CUDA driver has no {}", name));
  const int status = reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
  if (status == 0) return;
  const char* text = nullptr;
  reinterpret_cast<int (*)(int, const char**)>(dlsym(driver, "cuGetErrorString"))(status, &text);
  throw CudaError(fmt::format("CUDA error in {}: {}", name, text == nullptr ? "unknown" : text));
}

}  // namespace

CubinKernel::CubinKernel(const Device& device, const std::string& path, const std::string& name) {
  use_device(device);
  call_driver("cuModuleLoad", &module_, path.c_str());
  call_driver("cuModuleGetFunction", &function_, module_, name.c_str());
}

CubinKernel CubinKernel::sibling(const std::string& name) const {
  CubinKernel other = *this;
  call_driver("cuModuleGetFunction", &other.function_, module_, name.c_str());
  return other;
}

void CubinKernel::launch(std::size_t threads, std::span<void*> arguments) const {
  const auto blocks = static_cast<unsigned>((threads + block_threads - 1) / block_threads);
  call_driver("cuLaunchKernel", function_, blocks, 1U, 1U, block_threads, 1U, 1U, 0U, thread_stream(), arguments.data(),
              static_cast<void**>(nullptr));
}

}  // namespace halfcheck::verify
