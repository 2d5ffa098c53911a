#include "verify/tensor/device_tensor.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <unordered_map>

#include "verify/run/digest.hpp"

namespace halfcheck::verify {

#if HALFCHECK_WITH_CUDA
/// Each index becomes the element there.
template <class Word>
__global__ void gather_in_place(const Word* words, std::size_t count, std::size_t* indices) {
  for (std::size_t i = threadIdx.x; i < count; i += blockDim.x) indices[i] = words[indices[i]];
}
#endif

class DeviceElements {
 public:
  DeviceElements(std::size_t bytes, const void* data, int ordinal, std::shared_ptr<void> owner)
      : bytes_(bytes),
        data_(static_cast<const std::byte*>(data)),
        ordinal_(ordinal),
        owner_(std::move(owner)),
        pages_(bytes / page_bytes + 1) {}

  const void* data() const { return data_; }

  std::uint64_t bits(Type type, std::size_t index) {
    const std::size_t number = index * type.bytes() / page_bytes;
    Page& page = pages_.at(number);
    if (has_single_) {
      const std::scoped_lock lock(mutex_);
      if (const auto found = single_.find(index); found != single_.end()) return found->second;
    }
    std::call_once(page.once, [&] {
      use_device({.ordinal = ordinal_});
      page.bytes.resize(std::min(page_bytes, bytes_ - number * page_bytes));
      copy_to_host(page.bytes.data(), data_ + number * page_bytes, page.bytes.size());
    });
    return load_bits(type, page.bytes.data() + index * type.bytes() % page_bytes, 0);
  }

  void prefetch(Type type, const std::vector<std::size_t>& indices) {
    const auto [least, most] = std::ranges::minmax(indices);
    if ((most - least) * type.bytes() < 16 * page_bytes) return;
    use_device({.ordinal = ordinal_});
    std::vector<std::size_t> found(indices.size());
    const std::size_t bytes = indices.size() * sizeof(std::size_t);
    const std::shared_ptr<void> memory = enqueue_allocation(bytes);
    enqueue_upload(memory.get(), indices.data(), bytes);
#if HALFCHECK_WITH_CUDA
    with_word(type, [&]<class Word>(Word) {
      gather_in_place<<<1, 1024, 0, cudaStreamPerThread>>>(reinterpret_cast<const Word*>(data_), indices.size(),
                                                           static_cast<std::size_t*>(memory.get()));
    });
#endif
    finish_device_work();
    copy_to_host(found.data(), memory.get(), bytes);
    const std::scoped_lock lock(mutex_);
    for (std::size_t i = 0; i < indices.size(); ++i) single_[indices[i]] = found[i];
    has_single_ = true;
  }

 private:
  static constexpr std::size_t page_bytes = 1 << 16;
  struct Page {
    std::once_flag once;
    std::vector<std::byte> bytes;
  };

  std::size_t bytes_;
  const std::byte* data_;
  int ordinal_;
  std::shared_ptr<void> owner_;
  std::vector<Page> pages_;
  std::mutex mutex_;
  std::unordered_map<std::size_t, std::uint64_t> single_;
  std::atomic<bool> has_single_ = false;
};

namespace {

using Sum = unsigned long long;  // as atomicAdd has it

#if HALFCHECK_WITH_CUDA
template <class Word>
__global__ void add_digest(const Word* words, std::size_t count, std::uint64_t first_index, Sum* total) {
  Sum sum = 0;
#pragma unroll 8
  for (std::size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += std::size_t{gridDim.x} * blockDim.x)
    sum += digest_term(first_index + i, words[i], 8 * sizeof(Word));
  for (int distance = 16; distance != 0; distance /= 2) sum += __shfl_down_sync(~0U, sum, distance);
  if (threadIdx.x % 32 == 0) atomicAdd(total, sum);
}
#endif

}  // namespace

Tensor device_tensor(TensorSpec spec, const void* data, int ordinal, std::shared_ptr<void> owner) {
  auto elements = std::make_shared<DeviceElements>(spec.size_in_bytes(), data, ordinal, std::move(owner));
  return {std::move(spec), std::move(elements)};
}

const void* device_data(const Tensor& tensor) { return tensor.on_device()->data(); }

Tensor on_host(Tensor tensor) {
  if (tensor.on_device() == nullptr) return tensor;
  Tensor copy(tensor.spec());
  copy_to_host(copy.data(), device_data(tensor), copy.size_in_bytes());
  return copy;
}

Tensor on_device(Tensor tensor, const Device& device) {
  if (tensor.on_device() != nullptr) return tensor;
  const auto buffer = std::make_shared<DeviceBuffer>(tensor.size_in_bytes());
  copy_to_device(buffer->data(), tensor.data(), tensor.size_in_bytes());
  return device_tensor(tensor.spec(), buffer->data(), device.ordinal, buffer);
}

std::uint64_t bits_of(const Tensor& tensor, std::size_t index) {
  return tensor.on_device() == nullptr ? tensor.bits(index) : tensor.on_device()->bits(tensor.type(), index);
}

void prefetch(const Tensor& tensor, const std::vector<std::size_t>& indices) {
  if (tensor.on_device() != nullptr) tensor.on_device()->prefetch(tensor.type(), indices);
}

std::uint64_t digest_on_device([[maybe_unused]] const Tensor& tensor, [[maybe_unused]] std::uint64_t first_index) {
  Sum sum = 0;
  const DeviceBuffer total(sizeof sum);
  enqueue_fill(total.data(), sizeof sum, std::byte{0});
#if HALFCHECK_WITH_CUDA
  with_word(tensor.type(), [&]<class Word>(Word) {
    add_digest<<<2048, 256, 0, cudaStreamPerThread>>>(static_cast<const Word*>(device_data(tensor)), tensor.size(),
                                                      first_index, reinterpret_cast<Sum*>(total.data()));
  });
#endif
  finish_device_work();
  copy_to_host(&sum, total.data(), sizeof sum);
  return sum;
}

}  // namespace halfcheck::verify
