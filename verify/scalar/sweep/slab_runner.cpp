#include "verify/scalar/sweep/slab_runner.hpp"

#include <algorithm>
#include <bit>

#include <halfcheck/detail/dense.hpp>

#include "verify/run/device/guarded_buffer.hpp"
#include "verify/scalar/fused/staged_kernels.hpp"

namespace halfcheck::verify {
namespace {

/// The operand arrays of one slab, which the subject may keep alive beyond the sweep.
class Operands {
 public:
  Operands(const Signature& signature, std::size_t capacity)
      : signature_(signature),
        capacity_(capacity),
        memory_(std::make_shared<DeviceBuffer>(capacity * signature.input_bits() / 8)) {}

  /// Each slab is written afresh, since the subject may have worked in place.
  void enqueue(Range range) const {
    for (std::size_t k = 0; k < signature_.arity; ++k) {
      enqueue_operands(signature_.operands.at(k), signature_.shift(k), range.first, range.size(), at(k));
    }
  }

  Batch batch(std::size_t count, void* results = nullptr) const { return {at(0), at(1), at(2), results, count}; }
  std::shared_ptr<void> owner() const { return memory_; }

 private:
  std::byte* at(std::size_t k) const {
    if (k >= signature_.arity) return nullptr;
    return memory_->data() + capacity_ * signature_.shift(k) / 8;
  }

  Signature signature_;
  std::size_t capacity_;
  std::shared_ptr<DeviceBuffer> memory_;
};

/// Runs `enqueue(word)` under the watch, and returns what it leaves in a word of device memory that starts as zero.
template <class Enqueue>
unsigned watched(Watch* watch, const Call& call, const DeviceBuffer& word, Enqueue enqueue) {
  unsigned left = 0;
  enter(watch, call);
  enqueue_fill(word.data(), sizeof left, std::byte{0});
  enqueue(reinterpret_cast<unsigned*>(word.data()));
  finish_device_work();
  leave(watch);
  copy_to_host(&left, word.data(), sizeof left);
  return left;
}

/// The kernel is ours, and counts its threads, so one run without guards will do.
struct DenseRunner {
  Sweep what;
  Watch* watch;
  DeviceBuffer results;
  DeviceBuffer word{sizeof(unsigned)};

  const void* run(Range slab, Range /*next*/) const {
    using halfcheck::detail::DenseBatch;
    const std::size_t arity = what.operation.signature.arity;
    const auto threads = static_cast<unsigned>(slab.size() / DenseBatch::cases_per_thread);
    const auto step = [&](std::size_t k) { return k + 1 == arity ? 1U : 0U; };
    const unsigned finished = watched(watch, {&what.domain, slab}, word, [&](unsigned* counter) {
      what.subject.run_dense({slab.first, threads, {step(0), step(1), step(2)}, results.data(), counter});
    });
    return finished == threads ? results.data() : nullptr;
  }
};

/// It runs twice, between guards, with different fills.
struct GuardedRunner {
  static constexpr std::size_t guard = GuardedBuffer::guard_bytes;

  Sweep what;
  Watch* watch;
  Operands operands;
  std::array<DeviceBuffer, 2> blocks;
  DeviceBuffer word{sizeof(unsigned)};

  const void* run(Range slab, Range /*next*/) const {
    const std::size_t bytes = slab.size() * what.operation.signature.result.bytes();
    const unsigned differs = watched(watch, {&what.domain, slab}, word, [&](unsigned* flag) {
      for (const std::size_t pass : {0, 1}) {
        operands.enqueue(slab);
        enqueue_fill(blocks.at(pass).data(), bytes + 2 * guard, pass == 0 ? first_fill : second_fill);
        what.subject.run(operands.batch(slab.size(), blocks.at(pass).data() + guard));
      }
      enqueue_comparison(blocks[0].data(), blocks[1].data(), bytes, flag);
    });
    return differs == 0 ? blocks[0].data() + guard : nullptr;
  }
};

/// Its results are judged where they lie, if they can be.
struct AllocatingRunner {
  Sweep what;
  std::size_t capacity;
  bool shares_results;
  std::array<Operands, 2> operands{Operands(what.operation.signature, capacity),
                                   Operands(what.operation.signature, capacity)};
  bool has_operands = false;
  DeviceBuffer copy{};

  const void* run(Range slab, Range next) {
    if (!std::exchange(has_operands, true)) {
      operands[0].enqueue(slab);
      finish_device_work();
    }
    // The GPU writes the next operands while the host is busy calling the subject. The judge waits for both.
    if (next.size() != 0) operands[1].enqueue(next);
    const void* results = what.subject.run_allocating(operands[0].batch(slab.size()), operands[0].owner());
    std::swap(operands[0], operands[1]);
    if (!shares_results && reinterpret_cast<std::uintptr_t>(results) % 16 == 0) return results;
    const std::size_t bytes = what.operation.signature.result.bytes();
    if (copy.data() == nullptr) copy = DeviceBuffer(capacity * bytes);
    enqueue_copy(copy.data(), results, slab.size() * bytes);
    finish_device_work();
    return copy.data();
  }
};

template <class Runner>
SlabRunner as_function(Runner runner) {
  return std::bind_front(&Runner::run, std::make_shared<Runner>(std::move(runner)));
}

}  // namespace

std::uint64_t slab_size_for(const Subject& subject) {
  const auto at_most = [](std::uint64_t granules, std::uint64_t bytes_per_case) {
    return std::clamp<std::uint64_t>(std::bit_floor(free_device_bytes() / bytes_per_case), granule, granules * granule);
  };
  // A framework makes a temporary for each step of an expression, so most of the free memory is left to it.
  if (subject.run_allocating) return at_most(64, 64);
  return subject.run_dense ? at_most(256, 16) : 16 * granule;
}

SlabRunner slab_runner(const Sweep& what, std::size_t capacity, bool shares_results, const RunContext& context) {
  if (what.subject.run_allocating) return as_function(AllocatingRunner{what, capacity, shares_results});
  const std::size_t bytes = capacity * what.operation.signature.result.bytes();
  if (what.subject.run_dense) return as_function(DenseRunner{what, context.watch, DeviceBuffer(bytes)});
  const auto block = [&] { return DeviceBuffer(bytes + 2 * GuardedRunner::guard); };
  return as_function(
      GuardedRunner{what, context.watch, Operands(what.operation.signature, capacity), {block(), block()}});
}

}  // namespace halfcheck::verify
