#include "verify/scalar/sweep/short_batches.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <utility>

#include <fmt/format.h>

#include "verify/scalar/subject/batch_runner.hpp"
#include "verify/scalar/sweep/short_plan.hpp"
#include "verify/scalar/sweep/unusual_batches.hpp"
#include "verify/scalar/tally/scan.hpp"
#include "verify/system/host_mode.hpp"

namespace halfcheck::verify {
namespace {

/// The subject's bits, and the expected ones.
using Answer = std::pair<std::uint64_t, std::uint64_t>;

struct Seen {
  std::uint64_t got = 0;
  Expectation want{};
  Verdict verdict{};
  std::size_t length = 0;  ///< Of its batch.
  bool is_unwritten = false;

  bool is_worse_than(const Seen& other) const {
    return other.verdict.accepted ? !verdict.accepted || verdict.ulp > other.verdict.ulp
                                  : !verdict.accepted && length < other.length;
  }
};

std::size_t longest_batch(const ShortPlan& plan) {
  return std::max(in_whole_vectors(plan.size()), std::ranges::max(plan.batches, {}, &Range::size).size());
}

/// Runs one stretch of a plan at a time, and judges its results.
class Stretch {
 public:
  Stretch(const Sweep& what, const ShortPlan& plan, const RunContext& context)
      : what_(what),
        plan_(&plan),
        type_(what.operation.signature.result),
        isa_(context.options.isa),
        runner_(what.operation.signature, what.subject, longest_batch(plan), context),
        want_(longest_batch(plan) * type_.bytes()) {}

  void run(Range batch) {
    batch_ = batch;
    Batch operands = runner_.load(plan_->spread, batch.first, batch.size());
    operands.results = want_.data();
    {
      const HostModeScope mode;
      what_.operation.expect_batch(operands, what_.rules, isa_);
    }
    run_subject(first_fill, got_);
    if (what_.subject.run_allocating) return;  // it never sees a fill
    runner_.load(plan_->spread, batch.first, batch.size());
    run_subject(second_fill, again_);
  }

  /// Where case `i` of the batch is in the plan.
  std::uint64_t position_of(std::size_t i) const {
    const std::uint64_t position = batch_.first + i;
    return position < plan_->size() ? position : position % plan_->size();
  }

  Answer answer(std::size_t i) const {
    const std::uint64_t want = bits(want_, i);
    // An unwritten result becomes the fill whose sign is wrong, as in the sweep.
    const bool takes_second = is_unwritten(i) && (want & type_.top_bit()) != 0;
    return {bits(takes_second ? again_ : got_, i), want};
  }

  Seen at(std::size_t i) const {
    const auto [got, want] = answer(i);
    Seen seen{.got = got, .length = batch_.size(), .is_unwritten = is_unwritten(i)};
    seen.want = what_.operation.is_another_subject()
                    ? Expectation{.bits = want, .unrounded = to_double(type_, want)}
                    : what_.operation.expect(plan_->spread.at(position_of(i)), what_.rules);
    seen.verdict = judge(type_, what_.rules, seen.got, seen.want);
    return seen;
  }

  const std::vector<std::byte>& results() const { return got_; }
  bool overran() const { return overran_; }

 private:
  void run_subject(std::byte fill, std::vector<std::byte>& results) {
    const HostModeScope mode;
    overran_ |= !runner_.run(fill);
    results.assign(runner_.results(), runner_.results() + batch_.size() * type_.bytes());
  }

  std::uint64_t bits(const std::vector<std::byte>& array, std::size_t i) const {
    return load_bits(type_, array.data(), i);
  }
  bool is_unwritten(std::size_t i) const {
    return !again_.empty() && bits(got_, i) == filled_with(type_, first_fill) &&
           bits(again_, i) == filled_with(type_, second_fill);
  }

  Sweep what_;
  const ShortPlan* plan_;
  Type type_;
  Isa isa_;
  BatchRunner runner_;
  Range batch_{};
  std::vector<std::byte> want_, got_, again_;
  bool overran_ = false;
};

/// Holds what short batches gave against a long one, and puts the differences into a sweep's tally.
class Amendment {
 public:
  /// `stretch` has just run all of the plan as one batch. The sweep kept no results but its witnesses, so that batch
  /// stands in for the sweep's own.
  Amendment(const Sweep& what, const ShortPlan& plan, Range range, const Stretch& stretch)
      : what_(what), plan_(&plan), range_(range), long_(plan.size()) {
    for (std::uint64_t position = 0; position < plan.size(); ++position) {
      long_[position] = stretch.answer(position);
      if (!is_ours(position) || long_[position].first == long_[position].second) continue;
      const Seen seen = stretch.at(position);
      if (!seen.verdict.same) deviant_.emplace(position, Deviant{seen, seen.verdict});
    }
  }

  void observe(const Stretch& stretch, Range batch) {
    for (std::size_t i = 0; i < batch.size(); ++i) {
      const std::uint64_t position = stretch.position_of(i);
      const Answer answer = stretch.answer(i);
      if (answer == long_[position] || !is_ours(position)) continue;
      const Seen seen = stretch.at(i);
      if (seen.verdict.same && !deviant_.contains(position)) continue;  // at most, NaNs differ in their bits
      add_term(position, answer, batch.size(), digests_);
      Deviant& kept = deviant_.try_emplace(position, Deviant{seen, {}}).first->second;
      if (seen.is_worse_than(kept.worst)) kept.worst = seen;
    }
  }

  ShortBatches apply(const std::vector<BatchFault>& faults, Tally& tally) {
    std::ranges::transform(tally.region_digests, digests_, tally.region_digests.begin(), std::plus{});
    witnesses_ = tally.witnesses;
    lists_all_ = tally.mismatches <= max_witnesses;
    std::string diagnosis = add_tails(tally);
    const bool has_plainer_cause = tally.unwritten != 0 || tally.overran;
    std::string cause;
    for (const BatchFault& fault : faults) {
      if (add_fault(fault, tally) && cause.empty()) cause = fault.cause;
    }
    diagnosis += (diagnosis.empty() || cause.empty() ? "" : "; ") + cause;
    return {newly_wrong_, has_plainer_cause ? "" : diagnosis};
  }

 private:
  using Digests = std::array<std::uint64_t, max_regions>;

  struct Deviant {
    Seen worst;
    Verdict in_long_batch;
  };

  /// Returns their fault, if they add a mismatch.
  std::string add_tails(Tally& tally) {
    std::size_t shortest = SIZE_MAX;
    bool repeats = true;
    for (const auto& [position, deviant] : deviant_) {
      const std::uint64_t index = plan_->index_of(position);
      const Verdict& verdict = deviant.worst.verdict;
      if (verdict.accepted) {
        if (verdict.ulp > deviant.in_long_batch.ulp) tally.consider_worst({verdict.ulp, index});
        continue;
      }
      if (!was_right(index, deviant, tally)) continue;
      if (!deviant.in_long_batch.accepted) add_term(position, long_[position], plan_->size(), tally.region_digests);
      add_mismatch(index, deviant, tally);
      shortest = std::min(shortest, deviant.worst.length);
      repeats = repeats && deviant.in_long_batch.accepted;
    }
    if (newly_wrong_.empty()) return "";
    if (!repeats)
      return fmt::format("does not repeat itself: run again in a batch of {}, a right result is wrong", shortest);
    return fmt::format("its code for tails differs: a right result is wrong in a batch of {}", shortest);
  }

  /// Returns whether it adds anything.
  bool add_fault(const BatchFault& fault, Tally& tally) {
    const Type type = what_.operation.signature.result;
    const std::uint64_t before = tally.mismatches;
    for (const auto& [position, got] : fault.wrong) {
      if (!is_ours(position)) continue;
      Deviant& deviant = deviant_[position];
      if (!deviant.worst.verdict.accepted) continue;
      const Expectation want = what_.operation.expect(plan_->spread.at(position), what_.rules);
      deviant.worst = {got, want, judge(type, what_.rules, got, want)};
      if (!was_right(plan_->index_of(position), deviant, tally)) continue;
      add_term(position, {got, want.bits}, fault.length, tally.region_digests);
      add_mismatch(plan_->index_of(position), deviant, tally);
    }
    tally.overran = tally.overran || fault.overran;
    return fault.overran || tally.mismatches != before;
  }

  bool was_right(std::uint64_t index, const Deviant& deviant, const Tally& tally) const {
    if (tally.mismatches == tally.cases) return false;
    const bool is_listed = lists_all_ || index <= witnesses_.back().index;
    return is_listed ? std::ranges::count(witnesses_, index, &Observation::index) == 0 : deviant.in_long_batch.accepted;
  }

  bool is_ours(std::uint64_t position) const { return plan_->index_of(position) - range_.first < range_.size(); }

  void add_term(std::uint64_t position, Answer answer, std::uint64_t length, Digests& digests) const {
    const std::uint64_t index = plan_->index_of(position);
    digests.at(index >> region_bits(what_.domain.size())) +=
        further_term(index, answer.first, what_.operation.is_another_subject() ? answer.second : 0, length);
  }

  void add_mismatch(std::uint64_t index, const Deviant& deviant, Tally& tally) {
    if (deviant.in_long_batch.accepted && !deviant.in_long_batch.same) {
      std::uint64_t& counted = tally.histogram.at(deviant.in_long_batch.bin());
      counted -= std::min<std::uint64_t>(counted, 1);
    }
    const Signature& signature = what_.operation.signature;
    const Packed input = what_.domain.at(index);
    newly_wrong_.push_back(input);
    const Seen& seen = deviant.worst;
    tally.add_deviation({index, seen.got}, seen.verdict, signature, input, seen.want);
    if (what_.operation.is_another_subject()) tally.keep_other_result(index, seen.want.bits);
    if (counts_by_class(signature)) {
      ++tally.by_class.at(static_cast<std::size_t>(signature.operands[0].format.classify(input))).mismatches;
    }
    tally.unwritten += seen.is_unwritten ? 1 : 0;
  }

  Sweep what_;
  const ShortPlan* plan_;
  Range range_;
  std::vector<Answer> long_;                  // all are by position in the plan
  std::map<std::uint64_t, Deviant> deviant_;  // where some result is not the expected one
  Digests digests_{};                         // of each result that is not the long batch's
  std::vector<Observation> witnesses_;        // the sweep's own
  bool lists_all_ = true;
  std::vector<Packed> newly_wrong_;
};

}  // namespace

ShortBatches run_short_batches(const Sweep& what, Range range, const RunContext& context, Tally& tally) {
  const bool is_deep = context.options.level == Level::deep && what.subject.short_batches != 0;
  const std::size_t calls = is_deep ? Subject::most_short_batches : what.subject.short_batches;
  const ShortPlan plan = plan_short_batches(what.operation.signature, what.domain, calls);
  if (plan.batches.empty()) return {};

  const HostModeScope mode;
  Stretch stretch(what, plan, context);
  stretch.run({0, in_whole_vectors(plan.size())});
  Amendment amendment(what, plan, range, stretch);
  const std::vector<std::byte> plain = stretch.results();
  for (const Range batch : plan.batches) {
    if (context.is_interrupted()) return {.was_interrupted = true};
    stretch.run(batch);
    amendment.observe(stretch, batch);
  }
  const std::vector<BatchFault> faults = run_unusual_batches(what, plan, plain, context);
  if (context.is_interrupted()) return {.was_interrupted = true};
  tally.overran = tally.overran || stretch.overran();
  return amendment.apply(faults, tally);
}

}  // namespace halfcheck::verify
