#include "verify/scalar/subject/batch_runner.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace halfcheck::verify {
namespace {

constexpr std::array members{&Batch::a, &Batch::b, &Batch::c};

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
      results_(entered(subject.target, context), (capacity + 1) * signature.result.bytes()) {
  for (std::size_t k = 0; k < signature.arity; ++k) {
    GuardedBuffer& buffer = operands_.emplace_back(subject.target, (capacity + 1) * signature.operands.at(k).bytes());
    on_host_.*members.at(k) = buffer.host();
  }
}

const Batch& BatchRunner::load(const Domain& domain, std::uint64_t first, std::size_t count) {
  misaligned_ = {};
  on_host_.count = count;
  const bool goes_round = first + count > domain.size();
  const Domain& source = goes_round ? cycle_.emplace(domain.cycle(first, count, domain.size())) : domain;
  on_host_.domain = &source;
  on_host_.first = goes_round ? 0 : first;
  on_host_.consecutive = source.is_dense();
  for (std::size_t k = 0; k < signature_.arity; ++k) source.fill(k, on_host_.first, count, operands_[k].host(), isa_);
  return on_host_;
}

void BatchRunner::load(const Batch& operands) {
  load(operands, {0, operands.count}, {});
  on_host_.domain = operands.domain;
  on_host_.first = operands.first;
}

void BatchRunner::load(const Batch& operands, Range range, Misaligned misaligned) {
  misaligned_ = misaligned;
  on_host_.count = range.size();
  on_host_.domain = nullptr;
  for (std::size_t k = 0; k < signature_.arity; ++k) {
    const std::size_t bytes = signature_.operands.at(k).bytes();
    const auto* source = static_cast<const std::byte*>(operands.*members.at(k));
    for (std::size_t done = 0, length = 0; done < range.size(); done += length) {
      const std::size_t first = (range.first + done) % operands.count;
      length = std::min(range.size() - done, operands.count - first);
      std::memcpy(operands_[k].host() + offset(k) + done * bytes, source + first * bytes, length * bytes);
    }
  }
}

bool BatchRunner::run(std::byte fill, std::string_view label) {
  Batch on_target{.results = results_.on_target() + offset(max_operands), .count = on_host_.count};
  for (std::size_t k = 0; k < signature_.arity; ++k) {
    operands_[k].send(offset(k) + on_host_.count * signature_.operands[k].bytes());
    on_target.*members.at(k) = operands_[k].on_target() + offset(k);
  }
  results_.fill(offset(max_operands) + on_host_.count * signature_.result.bytes(), fill);
  results_.send();
  enter(watch_, {on_host_.domain, {on_host_.first, on_host_.first + on_host_.count}, label});
  subject_->run(on_target);
  if (subject_->target == Target::cuda) finish_device_work();
  leave(watch_);
  results_.fetch();
  return results_.guards_are_intact() &&
         std::all_of(results_.host(), results(), [=](std::byte skipped) { return skipped == fill; });
}

std::size_t BatchRunner::offset(std::size_t array) const {
  if (!misaligned_[array]) return 0;
  return (array == max_operands ? signature_.result : signature_.operands.at(array)).bytes();
}

}  // namespace halfcheck::verify
