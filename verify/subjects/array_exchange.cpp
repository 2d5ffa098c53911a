#include "verify/subjects/array_exchange.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <new>
#include <utility>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include <boost/core/noncopyable.hpp>

#include "verify/run/device/guarded_buffer.hpp"
#include "verify/tensor/busy_stream.hpp"

namespace halfcheck::verify {
namespace {

/// It is also the alignment of an argument, which is as much as any framework asks for.
constexpr std::size_t guard = GuardedBuffer::guard_bytes;

/// While it lasts, malloc fills what it hands out. To fill some blocks and free them is not enough: it may choose
/// others.
class MallocFill : boost::noncopyable {
 public:
  explicit MallocFill(std::byte fill) { perturb(std::to_integer<int>(~fill)); }
  ~MallocFill() { perturb(0); }

 private:
  static void perturb([[maybe_unused]] int complement) {
#ifdef __GLIBC__
    mallopt(M_PERTURB, complement);  // NOLINT(concurrency-mt-unsafe): at worst, a block is not filled
#endif
  }
};

}  // namespace

ArrayExchange::ArrayExchange(Target target, void* stream, Callee callee)
    : target_(target), stream_(stream), callee_(std::move(callee)) {}

void ArrayExchange::call_on_copies(TensorCall call) {
  const TensorCall given = call;
  // The many small arguments of a series are copied during another call's turn. Large ones would add up.
  std::unique_lock lock(turn_, std::defer_lock);
  if (call.series == 1) lock.lock();
  for (TensorRef& argument : call.arguments) replace_with_copy(argument);
  if (target_ == Target::cuda) finish_device_work();
  if (call.series != 1) lock.lock();
  std::optional<BusyStream> busy;
  if (target_ == Target::cuda && BusyStream::is_active()) {
    busy.emplace(call.arguments, std::chrono::milliseconds(100));  // Python is slow to reach its launch
    call.side_stream = thread_stream();
  }
  call.fill = call.fill.value_or(first_fill);
  invoke(call);
  for (std::size_t k = 0; k < given.results.size(); ++k) {
    copy(given.results[k].as(), call.results[k].data, given.results[k].spec.size_in_bytes());
  }
  for (std::size_t k = 0; k < given.arguments.size() && call.may_refuse; ++k) {
    const TensorRef& argument = call.arguments[k];
    if (!argument.is_returned) copy(given.arguments[k].as(), argument.data, argument.spec.span_in_bytes());
  }
  if (target_ == Target::cuda) finish_device_work();
  call.arguments.clear();  // within this turn, so that the next finds their blocks free
}

const void* ArrayExchange::call_in_place(TensorCall call) {
  const std::scoped_lock lock(turn_);
  invoke(call);
  return call.results.front().data;
}

void ArrayExchange::invoke(TensorCall& call) const {
  std::optional<MallocFill> filling;
  if (target_ == Target::cpu && call.fill) filling.emplace(*call.fill);
  if (const std::optional<std::string> refusal = callee_(call)) throw std::invalid_argument(*refusal);
  if (target_ == Target::cuda) finish_stream(stream_);
}

std::shared_ptr<void> ArrayExchange::allocate(std::size_t bytes) {
  if (target_ == Target::cpu) {
    return {operator new(bytes, std::align_val_t{guard}),
            [](void* memory) { operator delete(memory, std::align_val_t{guard}); }};
  }
  // Device memory is slow to get, so a block is used again once Python has let go of it.
  if (bytes < 1 << 30) bytes = std::bit_ceil(bytes);
  const std::scoped_lock lock(blocks_mutex_);
  const auto found = std::ranges::find_if(
      blocks_, [&](const Block& block) { return block.bytes == bytes && block.memory.use_count() == 1; });
  if (found != blocks_.end()) return found->memory;
  blocks_.push_back({bytes, {allocate_on_device(bytes), release_on_device}});
  return blocks_.back().memory;
}

void ArrayExchange::replace_with_copy(TensorRef& argument) {
  const std::size_t bytes = argument.spec.span_in_bytes();
  argument.owner = allocate(bytes + 3 * guard);
  // The copy is as far off alignment as the original.
  auto* block = static_cast<std::byte*>(argument.owner.get()) + reinterpret_cast<std::uintptr_t>(argument.data) % 64;
  if (target_ == Target::cuda) {
    enqueue_fill(block, bytes + 2 * guard, input_guard);
  } else {
    for (std::byte* zone : {block, block + guard + bytes}) std::fill_n(zone, guard, input_guard);
  }
  copy(block + guard, argument.data, bytes);
  argument.data = block + guard;
}

void ArrayExchange::copy(void* destination, const void* source, std::size_t bytes) const {
  if (bytes == 0) return;
  if (target_ == Target::cuda) {
    enqueue_copy(destination, source, bytes);
  } else {
    std::memcpy(destination, source, bytes);
  }
}

}  // namespace halfcheck::verify
