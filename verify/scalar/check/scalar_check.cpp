#include "verify/scalar/check/scalar_check.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <stdexcept>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "verify/numbers/text.hpp"
#include "verify/scalar/diagnosis/diagnosis.hpp"
#include "verify/scalar/domain/levels.hpp"
#include "verify/scalar/sweep/short_batches.hpp"
#include "verify/scalar/sweep/staged_sweep.hpp"
#include "verify/scalar/sweep/sweep.hpp"
#include "verify/scalar/tally/tally_report.hpp"

namespace halfcheck::verify {
namespace {

Witness describe_case(const Sweep& what, Observation seen) {
  return describe_case(what.operation, what.rules, what.domain.at(seen.index), seen);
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

/// An equivalence has no oracle, and either side's result may depend on its batch. So a case is held against the
/// other's result alone, and failing that, both are run alone.
void confirm_equivalence(const Sweep& what, const Tally& tally, const RunContext& context) {
  if (!tally.is_clean()) return;
  const Sweep of_other{what.operation, what.rules, what.domain, *what.operation.other};
  // With a thread for each case, a batch is as good as a run alone.
  if (of_other.subject.run_dense && gives_again(of_other, tally.resampled, context)) return;
  for (const Observation& seen : tally.resampled) {
    const Packed input = what.domain.at(seen.index);
    const std::uint64_t other = what.operation.expect(input, what.rules).bits;
    if (other == seen.got || other == run_alone(what.operation, what.subject, input, context)) continue;
    throw std::runtime_error(fmt::format("the two agree in the sweep, but not on input {:#x} when run alone", input));
  }
}

void copy_regions(const Domain& domain, const Tally& tally, Result& result) {
  result.region_size = std::uint64_t{1} << region_bits(domain.size());
  const std::uint64_t regions = (domain.size() + result.region_size - 1) / result.region_size;
  result.region_digests.assign(tally.region_digests.begin(),
                               tally.region_digests.begin() + static_cast<std::ptrdiff_t>(regions));
}

void add_witnesses(const Sweep& what, const Tally& tally, const RunContext& context, Result& result) {
  const auto alone = [&](std::uint64_t index) {
    return run_alone(what.operation, what.subject, what.domain.at(index), context);
  };
  for (const Observation& seen : tally.witnesses) {
    Witness& witness = result.witnesses.emplace_back(describe_case(what, seen));
    witness.context_dependent = tally.unwritten == 0 && alone(seen.index) != seen.got;
    if (!what.operation.is_another_subject()) continue;
    const auto in_its_batch = show(what.operation.signature.result, tally.other_results.at(seen.index));
    witness.context_dependent = witness.context_dependent || in_its_batch.bits != witness.want.bits;
    witness.want = in_its_batch;
  }
  if (!tally.worst) return;
  // The tally keeps the worst error but not its result, which may be a right one when it is computed alone.
  result.worst = describe_case(what, {tally.worst->index, alone(tally.worst->index)});
  result.worst->context_dependent = tally.worst->ulp > 1 && result.worst->got.bits == result.worst->want.bits;
}

bool visits_every_input(const ScalarCheck& check, const RunOptions& options) {
  const Level level = options.level_for(check.subject.target);
  if (is_exhaustive(check.operation->signature, level)) return true;
  if (level != Level::deep || check.subject.target == Target::cpu || !is_judged_on_device(*check.operation))
    return false;
  return check.all_triples_at_deep;
}

/// The inputs that are wrong in short batches alone, or nothing if the sweep itself does not pass.
std::optional<std::vector<Packed>> wrong_only_in_tails(const Sweep& what, const RunContext& context) {
  const Range range{0, what.domain.size()};
  Tally tally = sweep(what, range, context);
  if (!tally.is_clean() || tally.cases != range.size()) return std::nullopt;
  return run_short_batches(what, range, context, tally).newly_wrong;
}

/// Whether a subject with integer results uses its freedom not to saturate, in its body or in its tails.
bool is_judged_in_range_only(const Sweep& all, const RunContext& context) {
  const Signature& signature = all.operation.signature;
  const auto wrong = wrong_only_in_tails(all, context);
  if (!wrong) return true;
  const auto is_inside = [&](Packed input) { return is_in_range(signature, input, all.rules.rounding); };
  if (std::ranges::all_of(*wrong, is_inside)) return false;
  if (std::ranges::none_of(*wrong, is_inside)) return true;
  // The smaller domain has other short batches, and the fault in range must not be lost with the change.
  const Domain inside = in_range_domain(signature, all.rules.rounding).only(all.domain.range());
  const auto still_wrong = wrong_only_in_tails({all.operation, all.rules, inside, all.subject}, context);
  return !still_wrong || !still_wrong->empty();
}

Domain domain_of(const ScalarCheck& check, RunContext& context, Result& result) {
  const Signature& signature = check.operation->signature;
  const RunOptions& options = context.options;
  const Rules& rules = check.contract.rules;
  const OperandRange& range = check.contract.range;
  if (check.contract.in_range_only) return in_range_domain(signature, rules.rounding);
  if (check.contract.is_free_out_of_range &&
      is_judged_in_range_only({*check.operation, rules, Domain::all(signature).only(range), check.subject}, context)) {
    result.notes.emplace_back("NaN and numbers out of range, which IEEE 754 leaves open, are left out; " +
                              spell(options.syntax, "out_of_range", "saturate") + " judges them");
    return in_range_domain(signature, rules.rounding).only(range);
  }
  if (range.is_set)
    return domain_within(range, signature, options.level_for(check.subject.target), options.seed, options.threads);
  if (visits_every_input(check, options)) return Domain::all(signature);
  if (!context.domains) context.domains = std::make_shared<DomainCache>();
  return context.domains->get(signature, options.level_for(check.subject.target), options.seed, options.threads);
}

/// A waiver speaks of the whole domain, so a shard that needs one sweeps it all.
bool is_waived(const KnownDeviation& known, const Sweep& what, const Tally& tally, const RunContext& context) {
  const Range all{0, what.domain.size()};
  const std::uint64_t mismatches = (tally.cases == all.size() ? tally : sweep(what, all, context)).mismatches;
  return known.allows(mismatches, what.domain.coverage()) && follows(what, known.rules, context);
}

void probe(const ScalarCheck& check, const Sweep& what, const RunContext& context, Result& result) {
  // A shard knows nothing of the cases of the others.
  if (result.status == Status::pass && !result.share) {
    if (const std::optional<std::string> fault = wrong_when_run_again(what, context)) {
      result.status = Status::fail;
      result.diagnosis = *fault;
    }
  }
  for (std::string& dependence : host_mode_dependences(what, context)) {
    if (check.contract.fixed_mode) {
      result.status = Status::fail;
      result.failing_inputs.clear();
      result.diagnosis += (result.diagnosis.empty() ? "" : "; ") + dependence;
    } else {
      result.notes.push_back(std::move(dependence));
    }
  }
}

void run_scalar(const ScalarCheck& check, RunContext& context, Result& result) {
  const Domain domain = domain_of(check, context, result);
  const Sweep what{*check.operation, check.contract.rules, domain, check.subject};
  result.domain = domain.id();
  if (domain.size() == 0) throw std::runtime_error("no operand in the range has a defined result");
  const Range range = context.options.shard.part_of(domain.size());
  const Share share{range.size(), domain.size(), domain.coverage()};
  if (range.size() == 0) return set_coverage(share, context.options.shard, result);
  if (check.operation->prepare) check.operation->prepare(context.options.threads);

  Tally tally = sweep(what, range, context);
  const bool is_swept = tally.cases == range.size();
  const ShortBatches tails = is_swept ? run_short_batches(what, range, context, tally) : ShortBatches{};
  copy_counts(tally, check.operation->signature, result);
  copy_regions(domain, tally, result);
  if (tally.witnesses.size() != std::min<std::uint64_t>(tally.mismatches, max_witnesses)) {
    throw std::logic_error("halfcheck's own fault: the witnesses do not agree with the count of mismatches");
  }
  if (check.operation->is_another_subject()) {
    confirm_equivalence(what, tally, context);
  } else {
    confirm_with_oracle(what, tally);
  }
  add_witnesses(what, tally, context, result);
  result.status = tally.is_clean() ? Status::pass : Status::fail;

  if (!is_swept || tails.was_interrupted) {
    if (context.is_interrupted()) return mark_interrupted(result);
    throw std::logic_error(fmt::format("{} of {} cases were checked", tally.cases, range.size()));
  }
  if (tally.resampled.empty()) throw std::logic_error("the sweep kept no case for the oracle to judge again");
  set_coverage(share, context.options.shard, result);

  result.out_of_bounds = tally.overran;
  if (check.note != nullptr) result.notes.emplace_back(check.note());
  if (check.subject.takes_long_batches && !check.subject.takes_misaligned)
    result.notes.emplace_back("it requires aligned arrays, so misaligned starts were not tried");
  if (!tails.diagnosis.empty()) {
    result.diagnosis = tails.diagnosis;
  } else if (!tally.is_clean()) {
    Diagnosis diagnosis = diagnose(what, tally, result.witnesses, context);
    result.diagnosis = std::move(diagnosis.cause);
    if (check.known_deviation && tails.newly_wrong.empty() && is_waived(*check.known_deviation, what, tally, context)) {
      result.status = Status::waived;
      result.reason = check.known_deviation->reason;
    } else {
      result.notes.insert(result.notes.end(), diagnosis.notes.begin(), diagnosis.notes.end());
    }
  }
  if (check.subject.target == Target::cpu && !check.operation->is_another_subject())
    probe(check, what, context, result);
}

bool is_fused(const ScalarCheck& check, const RunOptions& options) {
  return check.subject.run_fused && !options.host_reference && visits_every_input(check, options);
}

double rough_seconds(const ScalarCheck& check, const RunOptions& options) {
  const double all = std::ldexp(1.0, check.operation->signature.input_bits());
  const double cases = (visits_every_input(check, options) ? all : 0x1p22) / options.shard.count;
  return 1e-3 + cases * (is_fused(check, options) ? 1e-12 : 4e-9 / options.threads);
}

}  // namespace

std::string ScalarCheck::id() const { return fmt::format("{}/{}/{}", operation->name, name_of(subject.target), name); }

Check make_check(ScalarCheck scalar) {
  const auto shared = std::make_shared<const ScalarCheck>(std::move(scalar));
  return {.id = shared->id(),
          .operation = shared->operation->name,
          .family = family_of(shared->operation->kind),
          .target = shared->subject.target,
          .unavailable = shared->subject.unavailable,
          .describe =
              [shared](Result& result) {
                result.contract = describe(shared->contract.rules, shared->operation->signature.result);
                if (shared->operation->is_another_subject()) result.contract = "the same bits as the other";
                if (shared->contract.is_free_out_of_range) result.contract += ", free out of range";
                if (shared->contract.in_range_only) result.contract += ", undefined out of range";
                if (shared->contract.range.is_set) result.contract += ", " + describe(shared->contract.range);
                result.contract_source = shared->contract.source;
              },
          .run = [shared](RunContext& context, Result& result) { run_scalar(*shared, context, result); },
          .cost = [shared](const RunOptions& options) { return rough_seconds(*shared, options); },
          .fills_device = [shared](const RunOptions& options) { return is_fused(*shared, options); },
          .splits = true};
}

}  // namespace halfcheck::verify
