// Instance norm on a GPU: the choice of tiling, and the launches.
#include <halfcheck/instance_norm.hpp>

#if HALFCHECK_WITH_CUDA
#include <algorithm>
#include <bit>
#include <climits>
#include <cstdint>

#include "kernels.cuh"

namespace halfcheck {
namespace detail::norm {
namespace {

constexpr std::size_t chunk_bytes = std::size_t{max_threads} * loads_in_flight * pack_bytes;
constexpr std::size_t whole_plane_bytes = 8 * chunk_bytes;
constexpr std::size_t least_rows_per_thread = 16;
/// A block that sums interleaved planes is dear to start and to end, so there are few: about one round of them on a
/// large GPU. The number is a constant, so that the order of the sums is the same on every GPU.
constexpr std::size_t summing_blocks = 256;
constexpr std::size_t record_bytes = 48;
static_assert(sizeof(GradientPlane) <= record_bytes && sizeof(Normaliser<float>) <= record_bytes);

constexpr std::size_t divide_up(std::size_t count, std::size_t unit) { return (count + unit - 1) / unit; }

/// How many interleaved planes a thread takes. The backward pass keeps more for each, and must stay in registers.
template <class Pass>
constexpr int lanes_of = Pass::reads_gradient ? 4 : pack_bytes / sizeof(typename Pass::Element);

template <class... T>
bool are_aligned(const T*... addresses) {
  return ((reinterpret_cast<std::uintptr_t>(addresses) % pack_bytes == 0) && ...);
}

struct Plan {
  Tiling tiling;
  std::size_t blocks;
  unsigned threads;
};

Plan contiguous_plan(const Geometry& geometry, std::size_t element_bytes, bool aligned) {
  const std::size_t chunk_size = chunk_bytes / element_bytes;
  const std::size_t chunks = divide_up(geometry.size, chunk_size);
  const std::size_t warps = divide_up(std::min(geometry.size, chunk_size), chunk_size / (max_threads / warp_size));
  return {{geometry, chunk_size, static_cast<unsigned>(chunks), aligned, 1, 1},
          geometry.planes() * chunks,
          static_cast<unsigned>(warps) * warp_size};
}

unsigned whole_plane_threads(std::size_t bytes) {
  const std::size_t bytes_per_warp = (bytes <= chunk_bytes ? 1 : 2) * chunk_bytes / (max_threads / warp_size);
  return std::min(static_cast<unsigned>(divide_up(bytes, bytes_per_warp)) * warp_size, max_plane_threads);
}

/// Chunks are lengthened, so far as that keeps the blocks near `most_blocks`.
template <int Lanes>
Plan interleaved_plan(const Geometry& geometry, std::size_t most_blocks = SIZE_MAX) {
  const std::size_t packs = geometry.channels / Lanes;
  const auto width = static_cast<unsigned>(std::min<std::size_t>(std::bit_ceil(packs), max_width<Lanes>));
  const std::size_t tiles = divide_up(packs, width);
  const std::size_t least_size = max_threads / width * least_rows_per_thread;
  const std::size_t short_blocks = geometry.images * tiles * divide_up(geometry.size, least_size);
  const std::size_t chunk_size = least_size * std::max<std::size_t>(short_blocks / most_blocks, 1);
  const std::size_t chunks = divide_up(geometry.size, chunk_size);
  return {{geometry, chunk_size, static_cast<unsigned>(chunks), Lanes > 1, width, static_cast<unsigned>(tiles)},
          geometry.images * chunks * tiles,
          max_threads};
}

/// Enqueues passes, and stops at the first launch that fails.
class Launcher {
 public:
  Launcher(const InstanceNorm& norm, bool aligned, void* workspace, cudaStream_t stream)
      : geometry_(norm), aligned_(aligned), workspace_(static_cast<std::byte*>(workspace)), stream_(stream) {
    if (!are_aligned(workspace))
      throw std::invalid_argument("instance norm: the workspace must be aligned to 16 bytes");
  }

  const Geometry& geometry() const { return geometry_; }
  cudaError_t status() const { return status_; }
  template <class Record>
  Record* records() const {
    return reinterpret_cast<Record*>(workspace_);
  }

  template <class... Arguments>
  void launch(void (*kernel)(Arguments...), std::size_t blocks, unsigned threads,
              std::type_identity_t<Arguments>... arguments) {
    if (status_ == cudaSuccess && blocks > INT_MAX) status_ = cudaErrorInvalidValue;
    if (status_ != cudaSuccess || blocks == 0) return;
    void* addresses[] = {static_cast<void*>(&arguments)...};  // NOLINT(modernize-avoid-c-arrays): CUDA's convention
    status_ = cudaLaunchKernel(kernel, static_cast<unsigned>(blocks), threads, addresses, 0, stream_);
  }

  template <class Pass>
  Plan plan(std::size_t most_blocks = SIZE_MAX) const {
    if (geometry_.stride == 1) return contiguous_plan(geometry_, sizeof(typename Pass::Element), aligned_);
    const bool packed = aligned_ && geometry_.channels % lanes_of<Pass> == 0;
    return packed ? interleaved_plan<lanes_of<Pass>>(geometry_, most_blocks)
                  : interleaved_plan<1>(geometry_, most_blocks);
  }

  template <class Pass, class Finisher>
  void sum(const Pass& pass, const Finisher& finisher) {
    const auto [tiling, blocks, threads] = plan<Pass>(summing_blocks);
    auto* partials = reinterpret_cast<Sums*>(workspace_ + geometry_.planes() * record_bytes);
    auto* interleaved = tiling.aligned ? &sum_interleaved<lanes_of<Pass>, Pass> : &sum_interleaved<1, Pass>;
    launch(geometry_.stride == 1 ? &sum_contiguous<Pass> : interleaved, blocks, threads, tiling, pass, partials);
    launch(&finish_planes<Finisher>, divide_up(geometry_.planes(), max_threads / warp_size), max_threads, tiling,
           finisher, partials);
  }

  template <class Pass>
  void map(const Pass& pass) {
    const auto [tiling, blocks, threads] = plan<Pass>();
    auto* interleaved = tiling.aligned ? &map_interleaved<lanes_of<Pass>, Pass> : &map_interleaved<1, Pass>;
    launch(geometry_.stride == 1 ? &map_contiguous<Pass> : interleaved, blocks, threads, tiling, pass);
  }

 private:
  Geometry geometry_;
  bool aligned_;
  std::byte* workspace_;
  cudaStream_t stream_;
  cudaError_t status_ = cudaSuccess;
};

}  // namespace
}  // namespace detail::norm

namespace parts = detail::norm;

std::size_t instance_norm_workspace_bytes(const InstanceNorm& norm) {
  parts::require_valid(norm);
  if (norm.elements() == 0) return 0;
  // These are the plans with the shortest chunks.
  const parts::Geometry geometry(norm);
  const parts::Plan plan = geometry.stride == 1 ? parts::contiguous_plan(geometry, sizeof(float), true)
                                                : parts::interleaved_plan<1>(geometry);
  return geometry.planes() * (parts::record_bytes + plan.tiling.chunks * sizeof(parts::Sums));
}

template <class T, class W>
cudaError_t instance_norm_on_device(const InstanceNormForward<T, W>& call, void* workspace, cudaStream_t stream) {
  const auto& [norm, input, scale, bias, output] = call;
  parts::require_valid(norm, input, scale, bias, output, workspace);
  if (norm.elements() == 0) return cudaSuccess;
  parts::Launcher launcher(norm, parts::are_aligned(input, output), workspace, stream);
  auto* records = launcher.records<parts::Normaliser<T>>();
  const parts::ForwardFinisher<T> finisher{{input}, parts::Weights::of(scale, bias), norm.epsilon, records};
  const parts::NormalisePass<T> pass{input, output, records, norm.negative_slope};
  if (launcher.geometry().stride == 1 && norm.plane_size() * sizeof(T) <= parts::whole_plane_bytes) {
    const parts::Plan plan = launcher.plan<parts::NormalisePass<T>>();
    launcher.launch(&parts::forward_whole_planes<T>, norm.planes(),
                    parts::whole_plane_threads(norm.plane_size() * sizeof(T)), plan.tiling, finisher, pass);
  } else {
    launcher.sum(finisher.moments, finisher);
    launcher.map(pass);
  }
  return launcher.status();
}

template <class T, class W>
cudaError_t instance_norm_on_device(const InstanceNormBackward<T, W>& call, void* workspace, cudaStream_t stream) {
  const auto& [norm, input, scale, bias, grad_output, grad_input, grad_scale, grad_bias] = call;
  parts::require_valid(norm, input, scale, bias, grad_output, workspace);
  parts::Launcher launcher(norm, parts::are_aligned(input, grad_output, grad_input), workspace, stream);
  auto* records = launcher.records<parts::GradientPlane>();
  const parts::Weights weights = parts::Weights::of(scale, bias);
  if (norm.elements() != 0) {
    const parts::MomentPass<T> moments{input};
    const parts::GradientPass<T> pass{input, grad_output, grad_input, records, norm.negative_slope};
    launcher.sum(moments, parts::StatisticsFinisher<T>{moments, weights, norm.epsilon, records});
    launcher.sum(pass, pass);
    if (grad_input != nullptr) launcher.map(pass);
  }
  launcher.launch(&parts::write_channels<parts::WeightGradients>, parts::divide_up(norm.channels, parts::max_threads),
                  parts::max_threads, {launcher.geometry(), weights, records, grad_scale, grad_bias});
  return launcher.status();
}

template cudaError_t instance_norm_on_device(const InstanceNormForward<HalfBits, HalfBits>&, void*, cudaStream_t);
template cudaError_t instance_norm_on_device(const InstanceNormForward<Bfloat16Bits, Bfloat16Bits>&, void*,
                                             cudaStream_t);
template cudaError_t instance_norm_on_device(const InstanceNormForward<HalfBits, float>&, void*, cudaStream_t);
template cudaError_t instance_norm_on_device(const InstanceNormForward<Bfloat16Bits, float>&, void*, cudaStream_t);
template cudaError_t instance_norm_on_device(const InstanceNormForward<float, HalfBits>&, void*, cudaStream_t);
template cudaError_t instance_norm_on_device(const InstanceNormForward<float, Bfloat16Bits>&, void*, cudaStream_t);
template cudaError_t instance_norm_on_device(const InstanceNormForward<float, float>&, void*, cudaStream_t);
template cudaError_t instance_norm_on_device(const InstanceNormBackward<HalfBits, HalfBits>&, void*, cudaStream_t);
template cudaError_t instance_norm_on_device(const InstanceNormBackward<Bfloat16Bits, Bfloat16Bits>&, void*,
                                             cudaStream_t);
template cudaError_t instance_norm_on_device(const InstanceNormBackward<HalfBits, float>&, void*, cudaStream_t);
template cudaError_t instance_norm_on_device(const InstanceNormBackward<Bfloat16Bits, float>&, void*, cudaStream_t);
template cudaError_t instance_norm_on_device(const InstanceNormBackward<float, HalfBits>&, void*, cudaStream_t);
template cudaError_t instance_norm_on_device(const InstanceNormBackward<float, Bfloat16Bits>&, void*, cudaStream_t);
template cudaError_t instance_norm_on_device(const InstanceNormBackward<float, float>&, void*, cudaStream_t);

}  // namespace halfcheck
#endif
