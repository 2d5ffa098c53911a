// Instance norm forward, in half, beside a copy of the tensor, cuDNN and PyTorch; and the speed of its judge.
#include <array>
#include <memory>

#include <fmt/format.h>

#include "tools/benchmark/measure.hpp"
#include "verify/catalogue/kernels/cudnn.hpp"
#include "verify/catalogue/kernels/kernels.hpp"
#include "verify/operations/instance_norm/checks.hpp"

namespace halfcheck::bench {
namespace {

namespace subject = verify::instance_norm;
using verify::DeviceBuffer;

subject::Problem noisy_problem(const InstanceNorm& norm) {
  const auto input = [](std::size_t, std::size_t, std::uint64_t random) { return verify::noise(random); };
  return subject::make_problem({.norm = norm, .input = input}, {.weights = verify::F32::type, .layout = norm.layout},
                               1);
}

#if HALFCHECK_WITH_CUDA
/// Calls take turns on several tensors, so that none finds its input in the cache. Timing many at once leaves out the
/// latency of the first launch. torch_instance_norm.py does the same.
constexpr std::size_t tensors = 4;
constexpr std::size_t calls = 20;

DeviceBuffer on_device(const verify::Tensor& tensor) {
  DeviceBuffer buffer(tensor.size_in_bytes());
  verify::copy_to_device(buffer.data(), tensor.data(), tensor.size_in_bytes());
  return buffer;
}

struct Operands {
  explicit Operands(const InstanceNorm& norm) : elements(norm.elements()) {
    // With one channel for each plane, the weights serve cuDNN too.
    const subject::Problem problem = noisy_problem({.channels = norm.planes(), .width = norm.plane_size()});
    scale = on_device(problem.scale);
    bias = on_device(problem.bias);
    for (DeviceBuffer& input : inputs) input = on_device(problem.input);
    for (DeviceBuffer& output : outputs) output = DeviceBuffer(problem.input.size_in_bytes());
  }

  std::size_t elements;
  DeviceBuffer scale;
  DeviceBuffer bias;
  std::array<DeviceBuffer, tensors> inputs;
  std::array<DeviceBuffer, tensors> outputs;
};

using Forward = InstanceNormForward<HalfBits, float>;

void require(cudaError_t status) {
  if (status != cudaSuccess) throw verify::CudaError(cudaGetErrorString(status));
}

/// The operands of one shape are kept at a time.
void add_kernel_figure(const std::string& name, const InstanceNorm& norm, void (*enqueue)(const Forward&, void*)) {
  add_figure(name, 15, [=] {
    gpu_context();
    static std::unique_ptr<Operands> operands;
    static std::size_t planes = 0;
    if (!operands || planes != norm.planes() || operands->elements != norm.elements()) {
      operands = std::make_unique<Operands>(norm);
      planes = norm.planes();
    }
    const DeviceBuffer workspace(instance_norm_workspace_bytes(norm));
    const double seconds = device_seconds([&] {
      for (std::size_t i = 0; i < calls; ++i) {
        enqueue({norm, reinterpret_cast<const HalfBits*>(operands->inputs.at(i % tensors).data()),
                 reinterpret_cast<const float*>(operands->scale.data()),
                 reinterpret_cast<const float*>(operands->bias.data()),
                 reinterpret_cast<HalfBits*>(operands->outputs.at(i % tensors).data())},
                workspace.data());
      }
    });
    return seconds / calls;
  });
}

void copy(const Forward& call, void* /*workspace*/) {
  require(cudaMemcpyAsync(call.output, call.input, call.norm.elements() * sizeof(HalfBits), cudaMemcpyDeviceToDevice,
                          cudaStreamPerThread));
}

void library(const Forward& call, void* workspace) {
  require(instance_norm_on_device(call, workspace, cudaStreamPerThread));
}

void cudnn(const Forward& call, void* /*workspace*/) {
  if (!subject::cudnn_problem().empty()) throw Unavailable(subject::cudnn_problem());
  subject::enqueue_cudnn(call.norm, verify::F16::type, call.input, call.scale, call.bias, call.output);
}

void add_shape(const std::string& shape, InstanceNorm norm) {
  const std::string name = "gpu/instance_norm/" + shape + "/";
  add_kernel_figure(name + "copy", norm, copy);
  for (const Layout layout : {Layout::channels_first, Layout::channels_last}) {
    norm.layout = layout;
    const std::string suffix = layout == Layout::channels_first ? "" : "_channels_last";
    const std::string ours = fmt::format("{}halfcheck{}", name, suffix);
    const std::string pytorch = fmt::format("{}pytorch{}", name, suffix);
    const std::string peer = fmt::format("{}cudnn{}", name, suffix);
    add_kernel_figure(ours, norm, library);
    add_kernel_figure(peer, norm, cudnn);
    add_figure(pytorch, 5, [norm] {
      gpu_context();
      std::vector<long> arguments{static_cast<long>(norm.layout)};
      for (const std::size_t size : {norm.images, norm.channels, norm.depth, norm.height, norm.width}) {
        arguments.push_back(static_cast<long>(size));
      }
      return python_seconds("torch_instance_norm", "forward", arguments);
    });
    add_ratio(ours, name + "copy");
    add_ratio(peer, ours);
    add_ratio(pytorch, ours);
  }
}
#endif

/// The library's output for 2^25 elements, judged on two threads. Reading the files is not included.
double judge_seconds(const InstanceNorm& norm) {
  subject::Problem problem = noisy_problem(norm);
  verify::Outputs outputs{problem.input};
  subject::library_on_host({norm, verify::F16::type, verify::F32::type, problem.input.data(), problem.scale.data(),
                            problem.bias.data(), outputs[0].data()});
  const verify::Check check = check_of_given(std::move(problem), {}, {subject::Role::output}, std::move(outputs));
  verify::RunContext context{.options = {.threads = 2}};
  const verify::Result result = run_check(check, context);
  if (result.status != verify::Status::pass) throw std::logic_error("the judge did not pass it: " + result.reason);
  return result.seconds;
}

void add_figures() {
#if HALFCHECK_WITH_CUDA
  add_shape("8x64x256x256", {.images = 8, .channels = 64, .height = 256, .width = 256});
  add_shape("32x256x64x64", {.images = 32, .channels = 256, .height = 64, .width = 64});
  add_shape("1x32x128x128x128", {.channels = 32, .depth = 128, .height = 128, .width = 128});
#endif
  for (const Layout layout : {Layout::channels_first, Layout::channels_last}) {
    add_figure(layout == Layout::channels_first ? "cpu/instance_norm/judge" : "cpu/instance_norm/judge_channels_last",
               1, [layout] {
                 return judge_seconds({.images = 8, .channels = 64, .height = 256, .width = 256, .layout = layout});
               });
  }
}

[[maybe_unused]] const bool registered = at_start(add_figures);

}  // namespace
}  // namespace halfcheck::bench
