#include "verify/scalar/subject/batch_runner.hpp"

#include <array>
#include <cstring>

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
      watch_(context.watch),
      results_(entered(subject.target, context), capacity * signature.result.bytes()) {
  for (std::size_t k = 0; k < signature.arity; ++k) {
    constexpr std::array members{&Batch::a, &Batch::b, &Batch::c};
    GuardedBuffer& buffer = operands_.emplace_back(subject.target, capacity * signature.operands.at(k).bytes());
    on_host_.*members.at(k) = buffer.host();
    on_target_.*members.at(k) = buffer.on_target();
  }
  on_target_.results = results_.on_target();
}

const Batch& BatchRunner::load(const Domain& domain, std::uint64_t first, std::size_t count) {
  on_host_.count = on_target_.count = count;
  const bool goes_round = first + count > domain.size();
  const Domain& source = goes_round ? cycle_.emplace(domain.cycle(first, count, domain.size())) : domain;
  on_host_.domain = &source;
  on_host_.first = goes_round ? 0 : first;
  on_host_.consecutive = source.is_dense();
  for (std::size_t k = 0; k < signature_.arity; ++k) source.fill(k, on_host_.first, count, operands_[k].host(), isa_);
  return on_host_;
}

void BatchRunner::load(const Batch& operands) {
  on_host_.count = on_target_.count = operands.count;
  on_host_.domain = operands.domain;
  on_host_.first = operands.first;
  const std::array arrays{operands.a, operands.b, operands.c};
  for (std::size_t k = 0; k < signature_.arity; ++k) {
    std::memcpy(operands_[k].host(), arrays.at(k), operands.count * signature_.operands.at(k).bytes());
  }
}

bool BatchRunner::run(std::byte fill) {
  for (std::size_t k = 0; k < signature_.arity; ++k) operands_[k].send(on_host_.count * signature_.operands[k].bytes());
  results_.fill(on_host_.count * signature_.result.bytes(), fill);
  results_.send();
  enter(watch_, {.domain = on_host_.domain, .range = {on_host_.first, on_host_.first + on_host_.count}});
  subject_->run(on_target_);
  if (subject_->target == Target::cuda) finish_device_work();
  leave(watch_);
  results_.fetch();
  return results_.guards_are_intact();
}

}  // namespace halfcheck::verify
