#include "verify/scalar/sweep/staged_sweep.hpp"

#include <algorithm>

#include "verify/scalar/fused/staged_kernels.hpp"
#include "verify/scalar/sweep/slab_runner.hpp"

namespace halfcheck::verify {
namespace {

Tally sweep_slabs(const Sweep& what, Range range, const RunContext& context) {
  use_device(context.device);
  const Operation& operation = what.operation;
  const Subject* other = operation.other.get();
  std::uint64_t size = slab_size_for(what.subject);
  if (other != nullptr) size = std::max(granule, std::min(size, slab_size_for(*other)) / 2);
  const std::size_t capacity = std::min(size, range.size());
  const SlabRunner run = slab_runner(what, capacity, other != nullptr, context);
  const SlabRunner run_other =
      other != nullptr ? slab_runner({operation, what.rules, what.domain, *other}, capacity, false, context) : nullptr;
  const auto judge_of = [&](Range slab, Range next) -> std::optional<Subject> {
    const void* results = run(slab, next);
    if (results == nullptr) return std::nullopt;
    if (other == nullptr) return staged_judge_of(operation.name)(what.rules, results);
    const void* others = run_other(slab, next);
    if (others == nullptr) return std::nullopt;
    return staged_comparison(operation.signature, results, others);
  };

  RunContext quiet = context;
  quiet.progress = nullptr;
  const auto from = [&](std::uint64_t first) { return Range{first, std::min(range.end, (first / size + 1) * size)}; };
  Tally total;
  for (Range slab = from(range.first); slab.size() != 0 && !context.is_interrupted(); slab = from(slab.end)) {
    if (const std::optional<Subject> judge = judge_of(slab, from(slab.end))) {
      continue_fused({operation, what.rules, what.domain, *judge}, slab, quiet, total);
    } else {
      // Batches count such faults exactly. If they find none, the fault needs a large batch, and is a fault still.
      total.merge(sweep_in_batches(what, slab, quiet));
      if (total.is_clean() && !context.is_interrupted()) total.erratic = true;
    }
    context.report_progress(static_cast<double>(slab.end - range.first) / static_cast<double>(range.size()));
  }
  return total;
}

}  // namespace

bool fits_slabs(const Signature& signature) {
  return (signature.input_bits() == 32 || signature.input_bits() == 48) && signature.result.bits <= 16;
}

bool is_judged_on_device(const Operation& operation) {
  if (!operation.other)
    return find_operation(operation.name) == &operation && staged_judge_of(operation.name) != nullptr;
  return operation.other->target == Target::cuda && fits_slabs(operation.signature);
}

bool can_stage(const Sweep& what, Range range) {
  return what.subject.target == Target::cuda && what.domain.is_dense() && range.size() != 0 &&
         range.first % granule == 0 && range.end % granule == 0 && is_judged_on_device(what.operation);
}

Tally sweep_staged(const Sweep& what, Range range, const RunContext& context) {
  Tally tally = sweep_slabs(what, range, context);
  if (!what.subject.run_dense || gives_again(what, tally.resampled, context)) return tally;
  // Its two kernels were compiled differently, or it does not repeat itself. The one that takes arrays decides.
  Subject on_arrays = what.subject;
  on_arrays.run_dense = nullptr;
  return sweep_slabs({what.operation, what.rules, what.domain, on_arrays}, range, context);
}

}  // namespace halfcheck::verify
