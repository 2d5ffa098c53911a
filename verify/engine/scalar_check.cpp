#include "verify/engine/scalar_check.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>

#include "verify/engine/diagnosis.hpp"
#include "verify/engine/sweep.hpp"
#include "verify/numbers/text.hpp"

namespace halfcheck::verify {
namespace {

Witness describe_case(const Sweep& what, Observation seen) {
  const Signature& signature = what.operation.signature;
  const Packed input = what.domain.at(seen.index);
  Witness witness{.index = seen.index,
                  .got = show(signature.result, seen.got),
                  .want = show(signature.result, what.operation.oracle(input, what.rules).bits)};
  for (std::size_t k = 0; k < signature.arity; ++k) {
    witness.inputs.push_back(show(signature.operands.at(k), signature.operand(input, k)));
  }
  return witness;
}

/// The oracle judges every witness and every resampled case again, and must agree with the sweep on each.
void confirm_with_oracle(const Sweep& what, const Tally& tally) {
  const auto accepted = [&](Observation seen) {
    const Expectation want = what.operation.oracle(what.domain.at(seen.index), what.rules);
    return judge(what.operation.signature.result, what.rules, seen.got, want).accepted;
  };
  const auto disagree = [&](Observation seen, const char* verdict) {
    const Witness witness = describe_case(what, seen);
    throw std::logic_error(
        fmt::format("halfcheck's own fault: the sweep {} {} for input {:#x}, but the oracle gives {}", verdict,
                    witness.got.bits, what.domain.at(seen.index), witness.want.bits));
  };
  if (tally.witnesses.size() != std::min<std::uint64_t>(tally.mismatches, max_witnesses)) {
    throw std::logic_error("halfcheck's own fault: the witnesses do not agree with the count of mismatches");
  }
  for (const Observation& seen : tally.witnesses) {
    if (accepted(seen)) disagree(seen, "rejected");
  }
  // Past the last witness of a full list, the sweep's verdict on a single case is no longer known.
  const bool complete = tally.mismatches <= max_witnesses;
  for (const Observation& seen : tally.resampled) {
    if (accepted(seen) || std::ranges::count(tally.witnesses, seen) != 0) continue;
    const bool rejected_unseen = !complete && seen.index > tally.witnesses.back().index;
    if (!rejected_unseen) disagree(seen, "accepted");
  }
}

void copy_counts(const Sweep& what, const Tally& tally, Result& result) {
  result.cases = tally.cases;
  result.mismatches = tally.mismatches;
  result.digest = tally.digest();
  result.region_size = std::uint64_t{1} << region_bits(what.domain.size());
  const std::uint64_t regions = (what.domain.size() + result.region_size - 1) / result.region_size;
  result.region_digests.assign(tally.region_digests.begin(),
                               tally.region_digests.begin() + static_cast<std::ptrdiff_t>(regions));
  if (std::ranges::any_of(tally.by_class, [](ClassCount count) { return count.cases != 0; })) {
    for (std::size_t i = 0; i < tally.by_class.size(); ++i) {
      const ClassCount count = tally.by_class.at(i);
      result.classes.push_back({std::string(name_of(static_cast<PatternClass>(i))), count.cases, count.mismatches});
    }
  }
  if (!what.operation.signature.result.is_floating()) return;
  result.max_ulp = tally.max_ulp();
  if (std::ranges::any_of(tally.histogram, [](std::uint64_t count) { return count != 0; })) {
    result.misrounded = {.histogram = {tally.histogram.begin(), tally.histogram.end()}};
  }
}

void add_witnesses(const Sweep& what, const Tally& tally, const RunContext& context, Result& result) {
  const auto alone = [&](std::uint64_t index) {
    return run_alone(what.operation, what.subject, what.domain.at(index), context);
  };
  for (const Observation& seen : tally.witnesses) {
    result.witnesses.push_back(describe_case(what, seen));
    result.witnesses.back().context_dependent = tally.unwritten == 0 && alone(seen.index) != seen.got;
  }
  if (tally.worst) result.worst = describe_case(what, {tally.worst->index, alone(tally.worst->index)});
}

void run_scalar(const ScalarCheck& check, RunContext& context, Result& result) {
  const Signature& signature = check.operation->signature;
  const Domain domain =
      check.contract.in_range_only
          ? in_range_domain(signature)
          : context.domains.get(signature, result.level, context.options.seed, context.options.threads);
  const Sweep what{*check.operation, check.contract.rules, domain, check.subject};
  result.domain = domain.id();
  if (check.operation->prepare) check.operation->prepare(context.options.threads);

  const Tally tally = sweep(what, {0, domain.size()}, context);
  copy_counts(what, tally, result);
  confirm_with_oracle(what, tally);
  add_witnesses(what, tally, context, result);

  if (tally.cases != domain.size()) {
    if (!context.is_interrupted()) {
      throw std::logic_error(fmt::format("{} of {} cases were checked", tally.cases, domain.size()));
    }
    result.status = tally.is_clean() ? Status::error : Status::fail;
    result.reason = "interrupted";
    return;
  }
  if (tally.resampled.empty()) throw std::logic_error("the sweep kept no case for the oracle to judge again");
  result.coverage = domain.coverage();
  result.status = tally.is_clean() ? Status::pass : Status::fail;

  if (!tally.is_clean()) {
    result.diagnosis = diagnose(what, tally, result.witnesses, context);
    if (check.known_deviation && check.known_deviation->allows(tally.mismatches, result.coverage) &&
        follows(what, check.known_deviation->rules, context)) {
      result.status = Status::waived;
      result.reason = check.known_deviation->reason;
    }
  }
  if (check.subject.target == Target::cpu) {
    for (std::string& dependence : host_mode_dependences(what, context)) {
      if (check.contract.fixed_mode) {
        result.status = Status::fail;
        result.diagnosis += (result.diagnosis.empty() ? "" : "; ") + dependence;
      } else {
        result.notes.push_back(std::move(dependence));
      }
    }
  }
}

double rough_seconds(const ScalarCheck& check, const RunOptions& options) {
  const Signature& signature = check.operation->signature;
  const Target target = check.subject.target;
  const bool exhaustive = is_exhaustive(signature, options.level_for(target));
  const double cases = exhaustive ? std::ldexp(1.0, signature.input_bits()) : 0x1p22;
  const bool fused = exhaustive && check.subject.run_fused && !options.host_reference;
  return 1e-3 + cases * (fused ? 2e-12 : 1.5e-9 / options.threads);
}

}  // namespace

std::string ScalarCheck::id() const { return fmt::format("{}/{}/{}", operation->name, name_of(subject.target), name); }

Check make_check(ScalarCheck scalar) {
  const auto shared = std::make_shared<const ScalarCheck>(std::move(scalar));
  return {.id = shared->id(),
          .family = shared->operation->family,
          .target = shared->subject.target,
          .unavailable = shared->subject.unavailable,
          .describe =
              [shared](Result& result) {
                result.contract = describe(shared->contract.rules);
                if (shared->contract.in_range_only) result.contract += ", undefined out of range";
                result.contract_source = shared->contract.source;
              },
          .run = [shared](RunContext& context, Result& result) { run_scalar(*shared, context, result); },
          .cost = [shared](const RunOptions& options) { return rough_seconds(*shared, options); }};
}

}  // namespace halfcheck::verify
