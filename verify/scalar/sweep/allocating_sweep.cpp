// The staged sweep of a subject that allocates its own results.
#include <algorithm>
#include <array>
#include <bit>
#include <memory>

#include "verify/scalar/fused/staged_kernels.hpp"
#include "verify/scalar/sweep/staged_sweep.hpp"

namespace halfcheck::verify {
namespace {

constexpr std::uint64_t granule = std::uint64_t{1} << granule_bits;

/// A framework makes a temporary for each step of an expression, so most of the free memory is left to it.
std::uint64_t choose_slab_size() {
  return std::clamp<std::uint64_t>(std::bit_floor(free_device_bytes() / 64), granule, std::uint64_t{1} << 28);
}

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

  Batch batch(std::size_t count) const { return {.a = at(0), .b = at(1), .c = at(2), .count = count}; }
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

}  // namespace

Tally sweep_allocating(const Sweep& what, Range range, const RunContext& context) {
  use_device(context.device);
  RunContext quiet = context;
  quiet.progress = nullptr;
  const Signature& signature = what.operation.signature;
  const std::uint64_t slab_size = choose_slab_size();
  const auto slab_from = [&](std::uint64_t first) {
    return Range{first, std::min(range.end, (first / slab_size + 1) * slab_size)};
  };
  const std::size_t capacity = std::min(slab_size, range.size());
  std::array operands{Operands(signature, capacity), Operands(signature, capacity)};
  const StagedJudge judge = staged_judge_of(what.operation.name);

  Tally total;
  Range slab = slab_from(range.first);
  operands[0].enqueue(slab);
  finish_device_work();
  while (slab.size() != 0 && !context.is_interrupted()) {
    // The GPU writes the next operands while the host is busy calling the subject. The judge waits for both.
    const Range next = slab_from(slab.end);
    if (next.size() != 0) operands[1].enqueue(next);

    const void* results = what.subject.run_allocating(operands[0].batch(slab.size()), operands[0].owner());
    DeviceBuffer aligned;
    if (reinterpret_cast<std::uintptr_t>(results) % 16 != 0) {
      const std::size_t bytes = slab.size() * signature.result.bytes();
      aligned = DeviceBuffer(bytes);
      enqueue_copy(aligned.data(), results, bytes);
      results = aligned.data();
    }
    const Subject recorded = judge(what.rules, results);
    continue_fused({what.operation, what.rules, what.domain, recorded}, slab, quiet, total);

    context.report_progress(static_cast<double>(slab.end - range.first) / static_cast<double>(range.size()));
    std::swap(operands[0], operands[1]);
    slab = next;
  }
  return total;
}

}  // namespace halfcheck::verify
