// The other implementation takes the place of the reference, so the engine's own sweep does the work.
#include "verify/scalar/check/equivalence.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <thread>
#include <utility>
#include <vector>

#include "verify/scalar/subject/batch_runner.hpp"
#include "verify/scalar/sweep/sweep.hpp"
#include "verify/scalar/tally/scan.hpp"
#include "verify/system/host_mode.hpp"

namespace halfcheck::verify {
namespace {

/// Runs the other implementation for any thread, and holds it to the same guards as a subject.
class Other {
 public:
  Other(const Signature& signature, const Subject& subject, const RunContext& context)
      : signature_(signature), subject_(&subject), context_(&context) {}

  void compute(const Batch& batch) {
    const HostModeScope mode;  // so that neither implementation gets the mode that the other leaves
    BatchRunner& runner = own_runner(batch.count);
    const std::size_t bytes = batch.count * signature_.result.bytes();
    for (const std::byte fill : {first_fill, second_fill}) {
      runner.load(batch);
      if (!runner.run(fill)) throw std::runtime_error("the other implementation writes outside its output array");
      if (fill == second_fill && std::memcmp(batch.results, runner.results(), bytes) != 0) {
        throw std::runtime_error("the other implementation leaves outputs unwritten, or does not repeat itself");
      }
      std::memcpy(batch.results, runner.results(), bytes);
      if (!holds_fill(signature_.result, batch.results, batch.count, context_->options.isa)) break;
    }
  }

 private:
  struct Runner {
    std::unique_ptr<BatchRunner> runner;
    std::size_t capacity = 0;
  };

  /// Each thread keeps one, whose arrays then stay in its cache.
  BatchRunner& own_runner(std::size_t count) {
    if (subject_->target == Target::cuda) use_device(context_->device);
    std::unique_lock lock(mutex_);
    Runner& own = runners_[std::this_thread::get_id()];
    lock.unlock();
    if (!own.runner || own.capacity < count)
      own = {std::make_unique<BatchRunner>(signature_, *subject_, count, *context_), count};
    return *own.runner;
  }

  Signature signature_;
  const Subject* subject_;
  const RunContext* context_;
  std::mutex mutex_;
  std::map<std::thread::id, Runner> runners_;
};

}  // namespace

Check equivalence_check(const Operation& operation, const std::string& name, const Subject& subject,
                        const Subject& other, bool all_triples_at_deep) {
  const auto base = std::make_shared<const Operation>(Operation{.name = operation.name,
                                                                .kind = operation.kind,
                                                                .signature = operation.signature,
                                                                .other = std::make_shared<const Subject>(other)});
  // A canonical NaN is one whose bits must be those expected.
  ScalarCheck scalar{
      base.get(), name, {.rules = {.canonical_nan = true}, .source = "the other implementation"}, subject};
  scalar.all_triples_at_deep = all_triples_at_deep;
  Check check = make_check(scalar);
  // It keeps the operation alive for a caller that replaces `run`.
  check.describe = [base, describe = check.describe](Result& result) { describe(result); };
  check.run = [base, scalar](RunContext& context, Result& result) {
    const Subject& second = *base->other;
    if (second.target == Target::cuda && !context.device.is_ready()) {
      result.status = context.device.state == Device::State::absent ? Status::skipped : Status::error;
      result.reason = context.device.problem;
      return;
    }
    Other runner(base->signature, second, context);
    Operation same = *base;
    same.expect = [&](Packed input, const Rules& /*rules*/) -> Expectation {
      const std::uint64_t bits = run_alone(*base, second, input, context);
      return {.bits = bits, .unrounded = to_double(base->signature.result, bits)};
    };
    same.definition = [&](const Signature& /*signature*/, Packed input, const Rules& rules) {
      return same.expect(input, rules);
    };
    same.expect_batch = [&](const Batch& batch, const Rules& /*rules*/, Isa /*isa*/) {
      runner.compute(batch);
      return 0U;
    };
    ScalarCheck bound = scalar;
    bound.operation = &same;
    // No contract says which of a subject's own results are right.
    bound.subject.takes_long_batches = bound.subject.takes_misaligned = false;
    bound.subject.short_batches = std::max(bound.subject.short_batches, second.short_batches);
    if (bound.subject.target != second.target) {
      bound.subject.short_batches = std::min(bound.subject.short_batches, Subject::fewer_short_batches);
    }
    make_check(bound).run(context, result);
    result.misrounded.reset();  // neither is said to be the right one
    result.not_finite = 0;
  };
  return check;
}

std::vector<Check> equivalence_checks(const Operation& operation, const std::string& name, const Subject& subject,
                                      const Subject& other, std::optional<Level> level) {
  std::vector checks{equivalence_check(operation, name, subject, other, false)};
  const bool are_on_gpu = subject.target == Target::cuda && other.target == Target::cuda;
  if (level == Level::deep && operation.signature.input_bits() == 48 && are_on_gpu)
    checks.push_back(equivalence_check(operation, name + "/all", subject, other));
  return checks;
}

}  // namespace halfcheck::verify
