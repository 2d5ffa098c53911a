#include "verify/tensor/repeats.hpp"

#include "verify/run/device/guarded_buffer.hpp"

namespace halfcheck::verify {
namespace {

enum class Move : std::uint8_t { spread, keep_lowest, keep_highest };

#if HALFCHECK_WITH_CUDA
/// Floats in the order of their values, with the NaNs at both ends. A right integer has one value, so any order serves.
template <class Word>
__device__ Word rank_of(Word bits) {
  constexpr auto sign = static_cast<Word>(Word{1} << (8 * sizeof(Word) - 1));
  return static_cast<Word>((bits & sign) != 0 ? ~bits : bits | sign);
}

template <class Word>
__global__ void move_repeats(Move move, Word* small, Word* large, std::size_t size, std::size_t period,
                             std::size_t count) {
  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i >= size) return;
  Word* const first = large + i / period * period * count + i % period;
  Word kept = move == Move::spread ? small[i] : *first;
  for (Word* at = first; at != first + count * period; at += period) {
    if (move == Move::spread) {
      *at = kept;
    } else if ((rank_of(*at) > rank_of(kept)) == (move == Move::keep_highest)) {
      kept = *at;
    }
  }
  small[i] = kept;
}

void enqueue(Move move, const TensorRef& small, const TensorRef& large, std::size_t axis) {
  const std::size_t size = small.spec.size();
  with_word(small.spec.type, [&]<class Word>(Word) {
    move_repeats<<<static_cast<unsigned>(size / 256 + 1), 256, 0, cudaStreamPerThread>>>(
        move, small.as<Word>(), large.as<Word>(), size, period_of(small.spec, axis), large.spec.size() / size);
  });
}
#else
void enqueue(Move /*move*/, const TensorRef& /*small*/, const TensorRef& /*large*/, std::size_t /*axis*/) {}
#endif

}  // namespace

void launch_repeated(const TensorKernel& kernel, const TensorCall& small, const Repeats& repeats, bool keeps_highest) {
  TensorCall large = small;
  const std::size_t arguments = small.arguments.size();
  const auto tensor_of = [&](auto& call, std::size_t k) -> auto& {
    return k < arguments ? call.arguments[k] : call.results[k - arguments];
  };
  const std::size_t tensors = arguments + small.results.size();
  std::vector<DeviceBuffer> buffers;
  for (std::size_t k = 0; k < tensors; ++k) {
    const std::optional<std::size_t> axis = repeats.axes.at(k);
    if (k < arguments && !axis) continue;
    TensorRef& tensor = tensor_of(large, k);
    Extents shape = tensor.spec.shape;
    if (axis) shape[*axis] *= repeats.count;
    tensor.spec = {tensor.spec.type, shape};
    tensor.data = buffers.emplace_back(tensor.spec.size_in_bytes()).data();
    if (k < arguments) enqueue(Move::spread, tensor_of(small, k), tensor, axis.value_or(0));
    if (k >= arguments) enqueue_fill(tensor.as(), tensor.spec.size_in_bytes(), small.fill.value_or(first_fill));
  }
  finish_device_work();
  kernel(large);
  for (std::size_t k = 0; k < tensors; ++k) {
    if (const std::optional<std::size_t> axis = repeats.axes[k])
      enqueue(keeps_highest ? Move::keep_highest : Move::keep_lowest, tensor_of(small, k), tensor_of(large, k), *axis);
  }
  finish_device_work();
}

}  // namespace halfcheck::verify
