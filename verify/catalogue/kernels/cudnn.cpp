#include "verify/catalogue/kernels/cudnn.hpp"

#include <cstdlib>
#include <memory>
#include <mutex>
#include <vector>

#include <dlfcn.h>
#include <fmt/format.h>

#include "verify/run/device/device.hpp"

namespace halfcheck::verify::instance_norm {
namespace {

// The few parts of cuDNN's C interface that are needed, so that the build does not need its headers.
using Opaque = void*;
constexpr int data_float = 0;
constexpr int data_half = 2;
constexpr int spatial_persistent = 2;

struct Library {
  std::string problem;
  std::size_t (*get_version)() = nullptr;
  const char* (*error_string)(int) = nullptr;
  int (*create)(Opaque*) = nullptr;
  int (*set_stream)(Opaque, void*) = nullptr;
  int (*create_descriptor)(Opaque*) = nullptr;
  int (*destroy_descriptor)(Opaque) = nullptr;
  int (*set_descriptor)(Opaque, int, int, const int*, const int*) = nullptr;
  int (*batch_norm)(Opaque, int, const float*, const float*, Opaque, const void*, Opaque, void*, Opaque, const void*,
                    const void*, double, void*, void*, double, void*, void*) = nullptr;
};

Library load() {
  Library library;
  const char* named = std::getenv("HALFCHECK_CUDNN");  // NOLINT(concurrency-mt-unsafe): nothing here sets variables
  // It stays loaded: unloading a CUDA library before the process ends is not safe.
  void* file = dlopen(named != nullptr ? named : "libcudnn.so.9", RTLD_NOW);
  if (file == nullptr) {
    library.problem = fmt::format("cuDNN could not be loaded ({}); HALFCHECK_CUDNN may name its file",
                                  dlerror());  // NOLINT(concurrency-mt-unsafe): the message is per thread
    return library;
  }
  const auto find = [&]<class Function>(Function*& function, const char* name) {
    function = reinterpret_cast<Function*>(dlsym(file, name));
    if (function == nullptr) library.problem = fmt::format("the cuDNN that was loaded has no {}", name);
  };
  find(library.get_version, "cudnnGetVersion");
  find(library.error_string, "cudnnGetErrorString");
  find(library.create, "cudnnCreate");
  find(library.set_stream, "cudnnSetStream");
  find(library.create_descriptor, "cudnnCreateTensorDescriptor");
  find(library.destroy_descriptor, "cudnnDestroyTensorDescriptor");
  find(library.set_descriptor, "cudnnSetTensorNdDescriptor");
  find(library.batch_norm, "cudnnBatchNormalizationForwardTraining");
  return library;
}

const Library& cudnn() {
  static const Library library = load();
  return library;
}

void require(int status) {
  if (status != 0) throw CudaError(fmt::format("cuDNN error: {}", cudnn().error_string(status)));
}

using Descriptor = std::unique_ptr<void, int (*)(Opaque)>;

/// One image of `planes` channels.
Descriptor describe(int data_type, std::size_t planes, const std::vector<std::size_t>& extents,
                    Layout layout = Layout::channels_first) {
  std::vector<int> sizes{1, static_cast<int>(planes)};
  for (const std::size_t extent : extents) sizes.push_back(static_cast<int>(extent));
  std::vector<int> strides(sizes.size(), 1);
  for (std::size_t axis = sizes.size() - 1; axis > 0; --axis) strides[axis - 1] = strides[axis] * sizes[axis];
  if (layout == Layout::channels_last) {
    for (std::size_t axis = 2; axis < sizes.size(); ++axis) strides[axis] *= sizes[1];
    strides[1] = 1;
  }

  Opaque made = nullptr;
  require(cudnn().create_descriptor(&made));
  Descriptor descriptor(made, cudnn().destroy_descriptor);
  require(cudnn().set_descriptor(made, data_type, static_cast<int>(sizes.size()), sizes.data(), strides.data()));
  return descriptor;
}

/// Making a handle is slow, so there is one, which lasts as long as the process.
Opaque shared_handle() {
  static Opaque handle = [] {
    Opaque made = nullptr;
    require(cudnn().create(&made));
#if HALFCHECK_WITH_CUDA
    require(cudnn().set_stream(made, cudaStreamPerThread));
#endif
    return made;
  }();
  return handle;
}

DeviceBuffer weights_per_plane(const NormCall& call, const void* weights) {
  const std::size_t channels = call.norm.channels;
  std::vector<float> widened(call.norm.planes());
  if (call.weights == F16::type) {
    std::vector<std::uint16_t> halves(channels);
    copy_to_host(halves.data(), weights, channels * sizeof(std::uint16_t));
    widen_weights(halves.data(), channels, widened.data());
  } else {
    copy_to_host(widened.data(), weights, channels * sizeof(float));
  }
  for (std::size_t plane = channels; plane < widened.size(); ++plane) widened[plane] = widened[plane - channels];
  DeviceBuffer buffer(widened.size() * sizeof(float));
  copy_to_device(buffer.data(), widened.data(), widened.size() * sizeof(float));
  return buffer;
}

}  // namespace

const std::string& cudnn_problem() { return cudnn().problem; }

std::string cudnn_version() {
  const std::size_t version = cudnn().get_version();
  const std::size_t major_unit = version >= 90000 ? 10000 : 1000;
  return fmt::format("{}.{}.{}", version / major_unit, version % major_unit / 100, version % 100);
}

void enqueue_cudnn(const InstanceNorm& norm, Type type, const void* input, const float* scale, const float* bias,
                   void* output) {
  if (!cudnn_problem().empty()) throw CudaError(cudnn_problem());
  if (norm.negative_slope != 1 || norm.elements() > INT32_MAX) {
    throw std::invalid_argument("cuDNN is called with no activation and under 2^31 elements");
  }
  // Interleaved planes of several images are no view of one image, so each image takes a call.
  const std::size_t planes = norm.layout == Layout::channels_first ? norm.planes() : norm.channels;
  std::vector<std::size_t> extents{norm.height, norm.width};
  if (norm.depth != 1) extents.insert(extents.begin(), norm.depth);
  const Descriptor tensor = describe(type == F16::type ? data_half : data_float, planes, extents, norm.layout);
  const Descriptor weights = describe(data_float, planes, std::vector<std::size_t>(extents.size(), 1));
  const float one = 1;
  const float zero = 0;
  for (std::size_t first = 0; first < norm.planes(); first += planes) {
    const std::size_t offset = first * norm.plane_size() * type.bytes();
    require(cudnn().batch_norm(shared_handle(), spatial_persistent, &one, &zero, tensor.get(),
                               static_cast<const std::byte*>(input) + offset, tensor.get(),
                               static_cast<std::byte*>(output) + offset, weights.get(), scale + first, bias + first, 1,
                               nullptr, nullptr, norm.epsilon, nullptr, nullptr));
  }
}

void cudnn_on_device(const NormCall& call) {
  const DeviceBuffer scale = weights_per_plane(call, call.scale);
  const DeviceBuffer bias = weights_per_plane(call, call.bias);
  // The handle may own scratch memory, which two streams must not use at once.
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  enqueue_cudnn(call.norm, call.type, call.input, reinterpret_cast<const float*>(scale.data()),
                reinterpret_cast<const float*>(bias.data()), call.output);
  finish_device_work();
}

}  // namespace halfcheck::verify::instance_norm
