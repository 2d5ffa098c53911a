#include "verify/scalar/sweep/staged_sweep.hpp"

#include <algorithm>
#include <bit>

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

/// Cuts `range` at the multiples of `size`, and has `sweep_slab(slab, next, context, total)` add each slab to the
/// total.
template <class SweepSlab>
Tally in_slabs(Range range, std::uint64_t size, const RunContext& context, SweepSlab sweep_slab) {
  RunContext quiet = context;
  quiet.progress = nullptr;
  const auto from = [&](std::uint64_t first) { return Range{first, std::min(range.end, (first / size + 1) * size)}; };
  Tally total;
  for (Range slab = from(range.first); slab.size() != 0 && !context.is_interrupted(); slab = from(slab.end)) {
    sweep_slab(slab, from(slab.end), quiet, total);
    context.report_progress(static_cast<double>(slab.end - range.first) / static_cast<double>(range.size()));
  }
  return total;
}

}  // namespace

bool is_judged_on_device(const Operation& operation) {
  return find_operation(operation.name) == &operation && staged_judge_of(operation.name) != nullptr;
}

bool can_stage(const Sweep& what, Range range) {
  return what.subject.target == Target::cuda && what.domain.is_dense() && range.size() != 0 &&
         range.first % granule == 0 && range.end % granule == 0 && is_judged_on_device(what.operation);
}

Tally sweep_staged(const Sweep& what, Range range, const RunContext& context) {
  constexpr std::uint64_t slab_size = 16 * granule;
  constexpr std::size_t guard = GuardedBuffer::guard_bytes;
  use_device(context.device);
  const Signature& signature = what.operation.signature;
  const std::size_t capacity = std::min(slab_size, range.size());
  const Operands operands(signature, capacity);
  const std::size_t block_bytes = capacity * signature.result.bytes() + 2 * guard;
  const std::array blocks{DeviceBuffer(block_bytes), DeviceBuffer(block_bytes)};
  const DeviceBuffer flag(sizeof(unsigned));
  const Subject recorded = staged_judge_of(what.operation.name)(what.rules, blocks[0].data() + guard);

  return in_slabs(range, slab_size, context, [&](Range slab, Range /*next*/, const RunContext& quiet, Tally& total) {
    const std::size_t bytes = slab.size() * signature.result.bytes();
    enter(context.watch, {.domain = &what.domain, .range = slab});
    for (const std::size_t pass : {0, 1}) {
      operands.enqueue(slab);
      enqueue_fill(blocks.at(pass).data(), bytes + 2 * guard, pass == 0 ? first_fill : second_fill);
      what.subject.run(operands.batch(slab.size(), blocks.at(pass).data() + guard));
    }
    unsigned differs = 0;
    enqueue_fill(flag.data(), sizeof differs, std::byte{0});
    enqueue_comparison(blocks[0].data(), blocks[1].data(), bytes, reinterpret_cast<unsigned*>(flag.data()));
    finish_device_work();
    leave(context.watch);
    copy_to_host(&differs, flag.data(), sizeof differs);
    if (differs == 0) return continue_fused({what.operation, what.rules, what.domain, recorded}, slab, quiet, total);
    // It left an output unwritten, overran, or did not repeat itself. Batches count such faults exactly. If they find
    // none, the fault needs a large batch, and is a fault still.
    total.merge(sweep_in_batches(what, slab, quiet));
    if (total.is_clean() && !context.is_interrupted()) total.erratic = true;
  });
}

Tally sweep_allocating(const Sweep& what, Range range, const RunContext& context) {
  use_device(context.device);
  const Signature& signature = what.operation.signature;
  // A framework makes a temporary for each step of an expression, so most of the free memory is left to it.
  const auto slab_size = std::clamp<std::uint64_t>(std::bit_floor(free_device_bytes() / 64), granule, 64 * granule);
  const std::size_t capacity = std::min(slab_size, range.size());
  std::array operands{Operands(signature, capacity), Operands(signature, capacity)};
  const StagedJudge judge = staged_judge_of(what.operation.name);

  return in_slabs(range, slab_size, context, [&](Range slab, Range next, const RunContext& quiet, Tally& total) {
    if (slab.first == range.first) {
      operands[0].enqueue(slab);
      finish_device_work();
    }
    // The GPU writes the next operands while the host is busy calling the subject. The judge waits for both.
    if (next.size() != 0) operands[1].enqueue(next);
    const void* results = what.subject.run_allocating(operands[0].batch(slab.size()), operands[0].owner());
    DeviceBuffer aligned;
    if (reinterpret_cast<std::uintptr_t>(results) % 16 != 0) {
      const std::size_t bytes = slab.size() * signature.result.bytes();
      aligned = DeviceBuffer(bytes);
      enqueue_copy(aligned.data(), results, bytes);
      results = aligned.data();
    }
    continue_fused({what.operation, what.rules, what.domain, judge(what.rules, results)}, slab, quiet, total);
    std::swap(operands[0], operands[1]);
  });
}

}  // namespace halfcheck::verify
