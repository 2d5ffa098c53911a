#include "verify/subjects/array_exchange.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <new>
#include <numeric>
#include <utility>

#include "verify/run/device/guarded_buffer.hpp"

namespace halfcheck::python {
namespace {

using verify::Target;

/// It is also the alignment of an operand, which is as much as any framework asks for.
constexpr std::size_t guard = verify::GuardedBuffer::guard_bytes;

}  // namespace

std::size_t Array::bytes() const {
  return std::accumulate(shape.begin(), shape.end(), type.bytes(), std::multiplies());
}

Lender::Lender(Target target, void* stream, std::function<void(Request&)> callee)
    : target_(target), stream_(stream), callee_(std::move(callee)) {}

void Lender::exchange(Request request) {
  const std::vector<Array> destinations = request.results;
  const std::scoped_lock lock(turn_);
  for (Array& operand : request.operands) replace_with_copy(operand);
  if (target_ == Target::cuda) verify::finish_device_work();
  call(request);
  for (std::size_t k = 0; k < destinations.size(); ++k) {
    copy(const_cast<void*>(destinations[k].data), request.results[k].data, destinations[k].bytes());
  }
  if (target_ == Target::cuda) verify::finish_device_work();
  request.operands.clear();  // within this turn, so that the next finds their blocks free
}

const void* Lender::lend(Request request) {
  const std::scoped_lock lock(turn_);
  call(request);
  return request.results.front().data;
}

void Lender::call(Request& request) const {
  callee_(request);
  if (target_ == Target::cuda) verify::finish_stream(stream_);
}

std::shared_ptr<void> Lender::allocate(std::size_t bytes) {
  if (target_ == Target::cpu) {
    return {operator new(bytes, std::align_val_t{guard}),
            [](void* memory) { operator delete(memory, std::align_val_t{guard}); }};
  }
  // Device memory is slow to get, so a block is used again once Python has let go of it.
  bytes = std::bit_ceil(bytes);
  const auto found = std::ranges::find_if(
      blocks_, [&](const Block& block) { return block.bytes == bytes && block.memory.use_count() == 1; });
  if (found != blocks_.end()) return found->memory;
  blocks_.push_back({bytes, {verify::allocate_on_device(bytes), verify::release_on_device}});
  return blocks_.back().memory;
}

void Lender::replace_with_copy(Array& operand) {
  const std::size_t bytes = operand.bytes();
  operand.owner = allocate(bytes + 2 * guard);
  auto* block = static_cast<std::byte*>(operand.owner.get());
  if (target_ == Target::cuda) {
    verify::enqueue_fill(block, bytes + 2 * guard, verify::input_guard);
  } else {
    for (std::byte* zone : {block, block + guard + bytes}) std::fill_n(zone, guard, verify::input_guard);
  }
  copy(block + guard, operand.data, bytes);
  operand.data = block + guard;
}

void Lender::copy(void* destination, const void* source, std::size_t bytes) const {
  if (bytes == 0) return;
  if (target_ == Target::cuda) {
    verify::enqueue_copy(destination, source, bytes);
  } else {
    std::memcpy(destination, source, bytes);
  }
}

}  // namespace halfcheck::python
