#include "verify/scalar/check/canary.hpp"

#include <algorithm>
#include <exception>
#include <memory>

#include <fmt/format.h>

#include "verify/scalar/subject/host_subject.hpp"
#include "verify/scalar/sweep/staged_sweep.hpp"

namespace halfcheck::verify {

namespace {

/// `subject`, as one that allocates its results.
Subject allocating(const Subject& subject) {
  Subject wrapped{.target = subject.target, .run = subject.run};
  wrapped.run_allocating = [run = subject.run, results = std::make_shared<DeviceBuffer>()](Batch batch,
                                                                                           const auto& /*owner*/) {
    *results = DeviceBuffer(batch.count * sizeof(std::uint16_t));
    batch.results = results->data();
    run(batch);
    return static_cast<const void*>(batch.results);
  };
  return wrapped;
}

}  // namespace

std::vector<Subject> canary_subjects(Target target, Canary canary) {
  if (target == Target::cuda) return device_canary_subjects(canary);
  return {host_subject<Canary::Op::Function, std::uint16_t>(canary)};
}

std::optional<std::string> canary_problem(Target target, const RunContext& context,
                                          const std::function<std::vector<Subject>(Target, Canary)>& make_subjects) {
  // Both operands are below 2, so the sum is finite and the flipped bit is an error of one ULP. The case lies in the
  // last rows of its granule, by which time the interval test is at work.
  const Canary canary{(static_cast<std::uint32_t>(draw(context.options.seed, 0)) & 0xbfffbfffU) | 0x00700000U};
  try {
    Operation operation = operation_named(Canary::Op::name());
    const Domain domain = Domain::all(operation.signature);
    const auto sees_canary = [&](const Subject& subject, auto sweep_function, int bits, const Rules& rules = {}) {
      const std::uint64_t first = std::uint64_t{canary.victim} >> bits << bits;
      const Range range{first, first + (std::uint64_t{1} << bits)};
      const Tally tally = sweep_function({operation, rules, domain, subject}, range, context);
      const Observation planted{canary.victim, operation.oracle(canary.victim, {}).bits ^ 1};
      return tally.cases == range.size() && tally.mismatches == 1 && tally.witnesses == std::vector{planted};
    };
    const std::vector<Subject> subjects = make_subjects(target, canary);
    const Subject& plain = subjects.front();
    bool seen = sees_canary(plain, sweep_in_batches, 19) && std::ranges::all_of(subjects, [&](const Subject& subject) {
                  return !subject.run_fused || sees_canary(subject, sweep_fused, granule_bits);
                });
    if (target == Target::cuda) {
      // The two share their judges, so each takes one: a rule that means nothing to a sum turns the interval test off.
      seen = seen && sees_canary(plain, sweep_staged, granule_bits + 1, {.keep_first = true}) &&
             sees_canary(allocating(plain), sweep_staged, granule_bits);
      // An equivalence, with a sum whose own fault lies far away.
      operation.other = std::make_shared<Subject>(make_subjects(target, {canary.victim ^ 0x80000000U}).front());
      seen = seen && sees_canary(plain, sweep_staged, granule_bits);
    }
    if (seen) return std::nullopt;
    return fmt::format("the canary fault planted on the {} target went unseen, so no verdict there can be trusted",
                       name_of(target));
  } catch (const std::exception& error) {
    return error.what();
  }
}

}  // namespace halfcheck::verify
