#include "verify/engine/short_batches.hpp"

#include <algorithm>
#include <map>
#include <vector>

#include <fmt/format.h>

#include "verify/engine/batch_runner.hpp"
#include "verify/engine/scan.hpp"
#include "verify/engine/short_plan.hpp"
#include "verify/numbers/host_mode.hpp"
#include "verify/report/wording.hpp"

namespace halfcheck::verify {
namespace {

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

/// Runs one stretch of a plan at a time, and judges its results.
class Stretch {
 public:
  Stretch(const Sweep& what, const ShortPlan& plan, const RunContext& context)
      : what_(what),
        spread_(&plan.spread),
        type_(what.operation.signature.result),
        isa_(context.options.isa),
        runner_(what.operation.signature, what.subject, plan.size, context),
        want_(plan.size * type_.bytes()) {}

  void run(Range batch) {
    batch_ = batch;
    Batch operands = runner_.load(*spread_, batch.first, batch.size());
    operands.results = want_.data();
    {
      const HostModeScope mode;
      what_.operation.expect_batch(operands, what_.rules, isa_);
    }
    run_subject(first_fill, got_);
    if (what_.subject.lend) return;  // it never sees a fill
    runner_.load(*spread_, batch.first, batch.size());
    run_subject(second_fill, again_);
  }

  bool is_as_expected(std::uint64_t position) const {
    const std::size_t i = position - batch_.first;
    return bits(got_, i) == bits(want_, i) && !is_unwritten(i);
  }

  Seen at(std::uint64_t position) const {
    const std::size_t i = position - batch_.first;
    Seen seen{.got = bits(got_, i), .length = batch_.size(), .is_unwritten = is_unwritten(i)};
    const std::uint64_t want = bits(want_, i);
    // The fill whose sign is wrong, as in the sweep.
    if (seen.is_unwritten && (want & type_.top_bit()) != 0) seen.got = bits(again_, i);
    seen.want = what_.operation.is_another_subject ? Expectation{.bits = want, .unrounded = to_double(type_, want)}
                                                   : what_.operation.expect(spread_->at(position), what_.rules);
    seen.verdict = judge(type_, what_.rules, seen.got, seen.want);
    return seen;
  }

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
  const Domain* spread_;
  Type type_;
  Isa isa_;
  BatchRunner runner_;
  Range batch_{};
  std::vector<std::byte> want_, got_, again_;
  bool overran_ = false;
};

/// Puts the wrong results of short batches into a sweep's tally.
class Amendment {
 public:
  Amendment(const Sweep& what, Tally& tally)
      : what_(what), tally_(&tally), witnesses_(tally.witnesses), lists_all_(tally.mismatches <= max_witnesses) {}

  /// The sweep kept no results but its witnesses, so `in_long_batch` stands in for any other.
  void add(std::uint64_t index, const Seen& seen, const Seen& in_long_batch, ShortBatches& found) const {
    const auto witness = std::ranges::find(witnesses_, index, &Observation::index);
    if (witness != witnesses_.end()) return change_digest(index, witness->got, seen.got);
    const bool was_right = lists_all_ || index < witnesses_.back().index || in_long_batch.verdict.accepted;
    change_digest(index, was_right && !in_long_batch.verdict.accepted ? seen.want.bits : in_long_batch.got, seen.got);
    if (!was_right) return;

    if (in_long_batch.verdict.accepted && !in_long_batch.verdict.same) {
      std::uint64_t& counted = tally_->histogram.at(in_long_batch.verdict.bin());
      counted -= std::min<std::uint64_t>(counted, 1);
    }
    const Signature& signature = what_.operation.signature;
    const Packed input = what_.domain.at(index);
    tally_->add_deviation({index, seen.got}, seen.verdict, signature, input, seen.want);
    if (counts_by_class(signature)) {
      ++tally_->by_class.at(static_cast<std::size_t>(signature.operands[0].format.classify(input))).mismatches;
    }
    tally_->unwritten += seen.is_unwritten ? 1 : 0;
    found.length = found.new_mismatches++ == 0 ? seen.length : std::min(found.length, seen.length);
    found.repeats = found.repeats && in_long_batch.verdict.accepted;
  }

 private:
  void change_digest(std::uint64_t index, std::uint64_t from, std::uint64_t to) const {
    const int bits = what_.operation.signature.result.bits;
    tally_->region_digests.at(index >> region_bits(what_.domain.size())) +=
        digest_term(index, to, bits) - digest_term(index, from, bits);
  }

  Sweep what_;
  Tally* tally_;
  std::vector<Observation> witnesses_;  ///< As the sweep left them.
  bool lists_all_;
};

}  // namespace

std::string ShortBatches::diagnosis() const {
  const std::string inputs = fmt::format("{} input{}", grouped(new_mismatches), new_mismatches == 1 ? " is" : "s are");
  if (!repeats) return fmt::format("does not repeat itself: {} wrong when run again in other batches", inputs);
  return fmt::format(
      "its code for tails differs: at least {} right in a long batch and wrong in a shorter one, "
      "the shortest of length {}",
      inputs, length);
}

ShortBatches run_short_batches(const Sweep& what, Range range, const RunContext& context, Tally& tally) {
  const bool is_deep = context.options.level == Level::deep && what.subject.short_batches != 0;
  const std::size_t calls = is_deep ? Subject::most_short_batches : what.subject.short_batches;
  const ShortPlan plan = plan_short_batches(what.operation.signature, what.domain, calls);
  if (plan.batches.empty()) return {};

  const HostModeScope mode;
  Stretch stretch(what, plan, context);
  std::map<std::uint64_t, Seen> worst;  // by position, among results that are not the expected one
  for (const Range batch : plan.batches) {
    if (context.is_interrupted()) return {.was_interrupted = true};
    stretch.run(batch);
    for (std::uint64_t position = batch.first; position < batch.end; ++position) {
      if (stretch.is_as_expected(position) || plan.index_of(position) - range.first >= range.size()) continue;
      const Seen seen = stretch.at(position);
      if (seen.verdict.same) continue;
      Seen& kept = worst.try_emplace(position, seen).first->second;
      if (seen.is_worse_than(kept)) kept = seen;
    }
  }

  ShortBatches found;
  if (!worst.empty()) stretch.run({0, plan.size});
  const Amendment amendment(what, tally);
  for (const auto& [position, seen] : worst) {
    if (seen.verdict.accepted) {
      tally.consider_worst({seen.verdict.ulp, plan.index_of(position)});
    } else {
      amendment.add(plan.index_of(position), seen, stretch.at(position), found);
    }
  }
  tally.overran = tally.overran || stretch.overran();
  return found;
}

}  // namespace halfcheck::verify
