#include "verify/tensor/driver.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <tuple>

#include "verify/run/check.hpp"
#include "verify/system/host_mode.hpp"
#include "verify/system/parallel.hpp"

namespace halfcheck::verify {
namespace {

/// Adds up cases in any order. Where only one can speak, it is the first.
class Totals {
 public:
  explicit Totals(Result& result) : result_(&result) {}

  std::size_t done() const { return done_; }
  /// That of the first case, if all were refused.
  std::string refusal() const { return refused_ == done_ ? refusal_ : ""; }

  void add(CaseTally tally, CaseRunner& runner) {
    ++done_;
    refused_ += tally.refusal.empty() ? 0 : 1;
    if (tally.first_index == 0) refusal_ = tally.refusal;
    const std::vector<Witness>& kept = result_->witnesses;
    const bool failed = tally.counts.mismatches != 0;
    if (failed && (kept.size() < max_witnesses || tally.first_index < kept.back().index))
      tally.counts.witnesses = runner.witnesses();
    if (failed && (kept.empty() || tally.first_index < kept.front().index)) result_->diagnosis = runner.diagnosis();
    if (failed && tally.first_index < saved_index_) {
      if (std::optional<FailingCase> saved = runner.failing_case()) {
        result_->failing_case = std::move(saved);
        saved_index_ = tally.first_index;
      }
    }
    if (!tally.out_of_bounds.empty() && tally.first_index < out_of_bounds_.first)
      out_of_bounds_ = {tally.first_index, tally.out_of_bounds};
    // The case with most mismatches shows their pattern best.
    const Rank rank{tally.counts.mismatches, tally.counts.max_bound_used.value_or(0), ~tally.first_index};
    if (rank > mapped_) {
      result_->error_map = runner.error_map();
      mapped_ = rank;
    }
    unwritten_ += tally.unwritten;
    result_->add(tally.counts);
    result_->region_digests.at(tally.first_index / result_->region_size) += tally.counts.digest;
  }

  void give_verdict() {
    result_->out_of_bounds = !out_of_bounds_.second.empty();
    if (unwritten_ != 0) result_->diagnosis = fmt::format("leaves {} outputs unwritten", unwritten_);
    if (result_->out_of_bounds) result_->diagnosis = out_of_bounds_.second;
    result_->status = result_->mismatches != 0 || result_->out_of_bounds ? Status::fail : Status::pass;
  }

 private:
  using Rank = std::tuple<std::uint64_t, double, std::uint64_t>;

  Result* result_;
  Rank mapped_{0, 0, UINT64_MAX};
  std::size_t done_ = 0;
  std::size_t refused_ = 0;
  std::string refusal_;
  std::uint64_t unwritten_ = 0;
  std::uint64_t saved_index_ = UINT64_MAX;
  std::pair<std::uint64_t, std::string> out_of_bounds_{UINT64_MAX, ""};
};

}  // namespace

void run_cases(const CaseSource& cases, const RunContext& context, Result& result) {
  result.domain = cases.domain;
  result.region_size = cases.region_size;
  result.region_digests.assign(cases.regions, 0);

  Totals totals(result);
  std::atomic<bool> canary_seen = false;
  std::mutex mutex;
  const auto work = [&](WorkQueue& queue, bool is_alone) {
    const HostModeScope mode;
    const std::unique_ptr<CaseRunner> runner = cases.make_runner();
    for (std::uint64_t number = 0; !context.is_interrupted() && queue.take(number);) {
      if (cases.runs_alone(number) != is_alone) continue;
      CaseTally tally = runner->run(number);
      if (!canary_seen && runner->plant_canary()) canary_seen = true;
      const std::scoped_lock lock(mutex);
      totals.add(std::move(tally), *runner);
      context.report_progress(static_cast<double>(totals.done()) / static_cast<double>(cases.size));
    }
  };
  // One runner stays outside any parallel region, so that a large case has all threads for its own reference.
  const int threads = std::min(cases.concurrency, context.options.threads);
  WorkQueue shared(cases.size);
  WorkQueue alone(cases.size);
  threads > 1 && cases.size > 1 ? run_in_parallel(threads, shared, [&](int /*thread*/) { work(shared, false); })
                                : work(shared, false);
  work(alone, true);

  totals.give_verdict();
  if (totals.done() != cases.size) return mark_interrupted(result);
  if (!totals.refusal().empty()) throw std::runtime_error("it refuses every shape; the first with " + totals.refusal());
  if (result.status == Status::pass && !canary_seen) throw std::logic_error("no element could be judged");
  result.coverage = cases.coverage;
}

}  // namespace halfcheck::verify
