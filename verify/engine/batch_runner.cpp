#include "verify/engine/batch_runner.hpp"

#include <array>

namespace halfcheck::verify {
namespace {

/// Selects the device for this thread before any of its memory is allocated.
Target entered(Target target, const RunContext& context) {
  if (target == Target::cuda) use_device(context.device);
  return target;
}

}  // namespace

BatchRunner::BatchRunner(const Signature& signature, const Subject& subject, std::size_t capacity,
                         const RunContext& context)
    : signature_(signature),
      subject_(&subject),
      isa_(context.options.isa),
      results_(entered(subject.target, context), capacity * signature.result.bytes()) {
  for (std::size_t k = 0; k < signature.arity; ++k) {
    operands_.emplace_back(subject.target, capacity * signature.operands.at(k).bytes());
  }
}

Batch BatchRunner::batch_at(std::byte* (GuardedBuffer::*address)()) {
  std::array<const void*, max_operands> arrays{};
  for (std::size_t k = 0; k < signature_.arity; ++k) arrays[k] = (operands_[k].*address)();
  return {.a = arrays[0], .b = arrays[1], .c = arrays[2], .count = count_};
}

Batch BatchRunner::load(const Domain& domain, std::uint64_t first, std::size_t count) {
  count_ = count;
  for (std::size_t k = 0; k < signature_.arity; ++k) domain.fill(k, first, count, operands_[k].host(), isa_);
  return batch_at(&GuardedBuffer::host);
}

bool BatchRunner::run(std::byte fill) {
  for (std::size_t k = 0; k < signature_.arity; ++k) operands_[k].send(count_ * signature_.operands[k].bytes());
  results_.fill(count_ * signature_.result.bytes(), fill);
  results_.send();
  Batch batch = batch_at(&GuardedBuffer::on_target);
  batch.results = results_.on_target();
  subject_->run(batch);
  if (subject_->target == Target::cuda) finish_device_work();
  results_.fetch();
  return results_.guards_are_intact();
}

}  // namespace halfcheck::verify
