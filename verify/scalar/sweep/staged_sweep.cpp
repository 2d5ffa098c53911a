#include "verify/scalar/sweep/staged_sweep.hpp"

#include <algorithm>
#include <array>

#include "verify/run/device/guarded_buffer.hpp"
#include "verify/scalar/fused/staged_kernels.hpp"

namespace halfcheck::verify {
namespace {

constexpr std::uint64_t granule = std::uint64_t{1} << granule_bits;
constexpr std::uint64_t slab_size = 16 * granule;
constexpr std::size_t guard = GuardedBuffer::guard_bytes;

/// The arrays of one slab of cases, in device memory.
class Slab {
 public:
  Slab(const Sweep& what, std::size_t capacity, const RunContext& context) : what_(what), context_(&context) {
    const Signature& signature = what.operation.signature;
    for (std::size_t k = 0; k < signature.arity; ++k) {
      operands_.at(k) = DeviceBuffer(capacity * signature.operands.at(k).bytes());
    }
    for (DeviceBuffer& block : blocks_) block = DeviceBuffer(capacity * signature.result.bytes() + 2 * guard);
  }

  /// Runs the subject with both fills. False if it left an output unwritten, overran, or did not repeat itself.
  bool run_cleanly(Range range) {
    const Signature& signature = what_.operation.signature;
    const std::size_t bytes = range.size() * signature.result.bytes();
    enter(context_->watch, {.domain = &what_.domain, .range = range});
    for (std::size_t pass = 0; pass < blocks_.size(); ++pass) {
      for (std::size_t k = 0; k < signature.arity; ++k) {
        enqueue_operands(signature.operands.at(k), signature.shift(k), range.first, range.size(),
                         operands_.at(k).data());
      }
      std::byte* block = blocks_.at(pass).data();
      enqueue_fill(block, bytes + 2 * guard, pass == 0 ? first_fill : second_fill);
      what_.subject.run({operands_[0].data(), operands_[1].data(), operands_[2].data(), block + guard, range.size()});
    }
    unsigned corrupted = 0;
    enqueue_fill(differs_.data(), sizeof corrupted, std::byte{0});
    enqueue_comparison(blocks_[0].data(), blocks_[1].data(), bytes, reinterpret_cast<unsigned*>(differs_.data()));
    finish_device_work();
    leave(context_->watch);
    copy_to_host(&corrupted, differs_.data(), sizeof corrupted);
    return corrupted == 0;
  }

  const std::byte* results() const { return blocks_[0].data() + guard; }

 private:
  Sweep what_;
  const RunContext* context_;
  std::array<DeviceBuffer, max_operands> operands_;
  std::array<DeviceBuffer, 2> blocks_;
  DeviceBuffer differs_{sizeof(unsigned)};
};

}  // namespace

bool is_judged_on_device(const Operation& operation) {
  return find_operation(operation.name) == &operation && staged_judge_of(operation.name) != nullptr;
}

bool can_stage(const Sweep& what, Range range) {
  return what.subject.target == Target::cuda && what.domain.is_dense() && range.size() != 0 &&
         range.first % granule == 0 && range.end % granule == 0 && is_judged_on_device(what.operation);
}

Tally sweep_staged(const Sweep& what, Range range, const RunContext& context) {
  use_device(context.device);
  RunContext quiet = context;
  quiet.progress = nullptr;
  Slab slab(what, std::min(slab_size, range.size()), context);
  const Subject recorded = staged_judge_of(what.operation.name)(what.rules, slab.results());

  Tally total;
  for (std::uint64_t first = range.first; first < range.end && !context.is_interrupted();) {
    const Range part{first, std::min(range.end, (first / slab_size + 1) * slab_size)};
    const bool is_clean = slab.run_cleanly(part);
    if (is_clean) {
      continue_fused({what.operation, what.rules, what.domain, recorded}, part, quiet, total);
    } else {
      total.merge(sweep_in_batches(what, part, quiet));
    }
    // Batches count such faults exactly. If they find none, the fault needs a large batch, and is a fault still.
    if (!is_clean && total.is_clean() && !context.is_interrupted()) total.erratic = true;
    first = part.end;
    context.report_progress(static_cast<double>(first - range.first) / static_cast<double>(range.size()));
  }
  return total;
}

}  // namespace halfcheck::verify
