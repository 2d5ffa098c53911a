// The real toolchain: nvcc, and a GPU to run its machine code.
#include <algorithm>
#include <cstring>
#include <memory>
#include <mutex>
#include <optional>

#include "verify/compilers/compiler_run.hpp"
#include "verify/compilers/toolchain/examine.hpp"
#include "verify/compilers/toolchain/source.hpp"
#include "verify/run/device/cubin.hpp"
#include "verify/run/device/guarded_buffer.hpp"

namespace halfcheck::verify::toolchain {
namespace {

/// Runs one kernel at a time, so that a fault is laid to the kernel that caused it.
class Gpu {
 public:
  explicit Gpu(Device device) : device_(std::move(device)) {}

  Observed run(const Kernel& kernel, const std::string& path, std::optional<CubinKernel>& poison) {
    constexpr std::size_t most_bytes = sizeof(std::uint16_t) * 2 * patterns;
    const std::size_t bytes = kernel.outputs() * sizeof(std::uint16_t);
    std::array<std::uint32_t, 4> words{};
    std::array<Column, 4> columns{};
    for (std::size_t k = 0; k < kernel.operands.size(); ++k) {
      words.at(k) = kernel.operands[k].both_lanes();
      if (kernel.operands[k].origin == Origin::memory) columns.at(k) = kernel.column(k);
    }

    const std::scoped_lock lock(mutex_);
    if (!lost_.empty()) throw CudaError(lost_);
    use_device(device_);
    if (!outputs_) {
      inputs_ = DeviceBuffer(columns.size() * most_bytes);
      outputs_.emplace(Target::cuda, most_bytes);
    }
    if (!poison) poison.emplace(device_, path, poison_kernel);
    const CubinKernel subject = poison->sibling(kernel.name());
    for (std::size_t k = 0; k < columns.size(); ++k) {
      if (!columns.at(k).empty()) copy_to_device(inputs_.data() + k * bytes, columns.at(k).data(), bytes);
    }
    void* out = outputs_->on_target();
    void* in = inputs_.data();
    std::array<void*, 6> arguments{
        static_cast<void*>(&out), static_cast<void*>(&in), words.data(), &words[1], &words[2], &words[3]};
    Observed observed;
    for (std::size_t pass = 0; pass < observed.runs.size(); ++pass) {
      outputs_->fill(bytes, pass == 0 ? first_fill : second_fill);
      outputs_->send();
      std::uint32_t word = poison_words.at(pass);
      std::array<void*, 1> poison_arguments{&word};
      poison->launch(poison_threads, poison_arguments);
      subject.launch(kernel.threads(), arguments);
      finish(kernel);
      outputs_->fetch();
      observed.overran = observed.overran || !outputs_->guards_are_intact();
      observed.runs.at(pass).resize(kernel.outputs());
      std::memcpy(observed.runs.at(pass).data(), outputs_->host(), bytes);
    }
    return observed;
  }

 private:
  void finish(const Kernel& kernel) {
    try {
      finish_device_work();
    } catch (const CudaError& error) {
      lost_ = "the GPU cannot be used after the fault in " + kernel.name();
      throw KernelFault(error.what());
    }
  }

  Device device_;
  std::mutex mutex_;
  std::string lost_;
  DeviceBuffer inputs_;
  std::optional<GuardedBuffer> outputs_;
};

struct Cubin {
  ScratchFolder folder;
  std::optional<CubinKernel> poison;  ///< Once the file is loaded.
};

bool names_architecture(const std::string& flag) {
  return flag.starts_with("-arch") || flag.starts_with("--gpu-architecture") || flag.starts_with("-gencode") ||
         flag.starts_with("--generate-code");
}

}  // namespace

Toolchain nvcc_toolchain(const std::filesystem::path& nvcc, const std::vector<std::string>& flags, const Device& device,
                         const ProgramLimits& limits) {
  std::vector<std::string> command{nvcc.string()};
  if (std::ranges::none_of(flags, names_architecture))
    command.push_back("-arch=sm_" + std::to_string(device.capability));
  command.insert(command.end(), flags.begin(), flags.end());
  const auto gpu = std::make_shared<Gpu>(device);
  const auto build = [command, gpu, limits](std::span<const Kernel> kernels, const std::string& flag) -> Built {
    const auto cubin = std::make_shared<Cubin>();
    const std::string source = cubin->folder / "kernels.cu";
    const std::string path = cubin->folder / "kernels.cubin";
    write_file(source, source_of(kernels));
    std::vector<std::string> words = command;
    if (!flag.empty()) words.push_back(flag);
    words.insert(words.end(), {"-cubin", source, "-o", path});
    const Finished finished = CompilerRun(Driver::nvcc, cubin->folder).run(words, limits);
    if (!finished.succeeded) return {.output = finished.output};
    return {.run = [gpu, cubin, path](const Kernel& kernel) { return gpu->run(kernel, path, cubin->poison); }};
  };
  return {command, build};
}

}  // namespace halfcheck::verify::toolchain
