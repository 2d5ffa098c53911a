#include "verify/tensor/driver.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <mutex>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>

#include "verify/run/device/guarded_buffer.hpp"
#include "verify/run/check.hpp"
#include "verify/run/indexing.hpp"
#include "verify/system/parallel.hpp"
#include "verify/scalar/tally/scan.hpp"
#include "verify/tensor/launch.hpp"

namespace halfcheck::verify {
namespace {

constexpr std::uint64_t resampled_per_case = 16;

/// For each output, the element that its first entry belongs to; then the number of elements.
std::vector<std::size_t> first_elements(const TensorCase& tensor_case) {
  std::vector<std::size_t> firsts;
  std::size_t total = 0;
  for (const OutputSpec& spec : tensor_case.outputs) {
    firsts.push_back(spec.companion ? firsts.back() : total);
    if (!spec.companion) total += spec.count;
  }
  firsts.push_back(total);
  return firsts;
}

void keep_greater(std::optional<double>& kept, std::optional<double> other) {
  if (other) kept = std::max(kept.value_or(0), *other);
}

/// What one case adds to its suite's result.
struct CaseTally {
  bool done = false;
  Result counts{};
  std::uint64_t unwritten = 0;
  std::string trespass{};
};

/// One case, run with both fills and judged.
class CaseRun {
 public:
  CaseRun(const TensorCase& tensor_case, std::uint64_t number, Target target, const RunContext& context)
      : case_(&tensor_case),
        base_(number << 32),
        seed_(draw(context.options.seed, number)),
        firsts_(first_elements(tensor_case)),
        first_(tensor_case.given) {
    if (!first_) launch_twice(target, context);
    marks_ = marks_of(*first_);
    if (second_.empty()) return;
    second_marks_ = marks_of(second_);
    find_changes();
  }

  CaseTally tally() const {
    CaseTally tally{.done = true, .trespass = trespass_};
    Result& counts = tally.counts;
    const std::size_t elements = firsts_.back();
    for (std::size_t element = 0; element < elements; ++element) {
      const Mark mark = final_mark(element);
      ++(mark == Mark::unjudged ? counts.unjudged : counts.cases);
      if (mark != Mark::wrong) continue;
      if (++counts.mismatches <= max_witnesses) counts.witnesses.push_back(witness(element));
    }
    for (const Marks* marks : {&marks_, &second_marks_}) {
      keep_greater(counts.max_ulp, marks->max_ulp);
      keep_greater(counts.max_bound_used, marks->max_bound_used);
      keep_greater(counts.max_error, marks->max_error);
    }
    for (std::uint64_t i = 0; i < resampled_per_case && elements != 0; ++i) confirm(draw(seed_, i) % elements);
    counts.digest = digest();
    tally.unwritten = std::ranges::count(change_, Change::unwritten);
    return tally;
  }

  void review() const {
    if (!case_->review) return;
    const bool only_second_is_wrong = std::ranges::count(second_marks_.elements, Mark::wrong) != 0 &&
                                      std::ranges::count(marks_.elements, Mark::wrong) == 0;
    only_second_is_wrong ? case_->review(second_, second_marks_) : case_->review(*first_, marks_);
  }

  std::string diagnosis() const {
    if (!case_->diagnose) return "";
    const bool first_is_wrong = std::ranges::find(marks_.elements, Mark::wrong) != marks_.elements.end();
    if (first_is_wrong) return case_->diagnose(*first_);
    return std::ranges::count(second_marks_.elements, Mark::wrong) != 0 ? case_->diagnose(second_) : "";
  }

  /// Spoils a seeded element of the first output that was judged right, and throws unless the judge then rejects it.
  /// Returns false if there is no such element.
  bool plant_canary() {
    Tensor& output = first_->front();
    for (std::size_t step = 0; step < output.size(); ++step) {
      const std::size_t element = (seed_ % output.size() + step) % output.size();
      if (final_mark(element) != Mark::right) continue;
      const Type type = output.type();
      const std::uint64_t bits = output.bits(element);
      const std::uint64_t wrong_float =
          type.is_floating() && type.format.is_finite(bits) ? type.format.canonical_nan() : 0;
      output.set_bits(element, type.is_floating() ? wrong_float : bits ^ 1);
      const Mark mark = marks_of(*first_).elements[element];
      output.set_bits(element, bits);
      if (mark == Mark::wrong) return true;
      throw std::logic_error(fmt::format("the canary planted in case {} went unseen", case_->name));
    }
    return false;
  }

 private:
  enum class Change : std::uint8_t { none, varied, unwritten };

  void launch_twice(Target target, const RunContext& context) {
    Launched first = launch_guarded(*case_, target, first_fill, context);
    Launched second = launch_guarded(*case_, target, second_fill, context);
    trespass_ = first.trespass.empty() ? second.trespass : first.trespass;
    if (!trespass_.empty()) trespass_ += " in case " + case_->name;
    if (second.outputs != first.outputs) second_ = std::move(second.outputs);
    first_ = std::make_shared<Outputs>(std::move(first.outputs));
  }

  std::uint64_t digest() const {
    std::uint64_t sum = 0;
    std::uint64_t index = base_;
    for (const Tensor& output : *first_) {
      with_word(output.type(), [&](auto word) {
        const std::byte* end = output.data() + output.size_in_bytes();
        for (const std::byte* at = output.data(); at != end; at += sizeof word) {
          std::memcpy(&word, at, sizeof word);
          sum += digest_term(index++, word, 8 * sizeof word);
        }
      });
    }
    return sum;
  }

  Marks marks_of(const Outputs& outputs) const {
    Marks marks = case_->judge(outputs);
    if (marks.elements.size() != firsts_.back()) {
      throw std::logic_error(
          fmt::format("{} of {} elements of case {} were judged", marks.elements.size(), firsts_.back(), case_->name));
    }
    return marks;
  }

  void find_changes() {
    change_.assign(firsts_.back(), Change::none);
    for (std::size_t k = 0; k < second_.size(); ++k) {
      const Type type = second_[k].type();
      for (std::size_t i = 0; i < second_[k].size(); ++i) {
        const std::uint64_t before = (*first_)[k].bits(i);
        const std::uint64_t after = second_[k].bits(i);
        if (before == after) continue;
        const bool kept_fills = before == filled_with(type, first_fill) && after == filled_with(type, second_fill);
        Change& change = change_[firsts_[k] + i];
        change = std::max(change, kept_fills ? Change::unwritten : Change::varied);
      }
    }
  }

  Change change_of(std::size_t element) const { return change_.empty() ? Change::none : change_[element]; }

  Mark final_mark(std::size_t element) const {
    if (second_.empty()) return marks_.elements[element];
    const bool wrong = change_[element] == Change::unwritten || second_marks_.elements[element] == Mark::wrong;
    return wrong ? Mark::wrong : marks_.elements[element];
  }

  void confirm(std::size_t element) const {
    if (case_->oracle && case_->oracle(*first_, element) != marks_.elements[element]) {
      throw std::logic_error(
          fmt::format("halfcheck's own fault: the reference and the oracle disagree on element {} of case {}", element,
                      case_->name));
    }
  }

  Witness witness(std::size_t element) const {
    confirm(element);
    Witness found = case_->describe(marks_.elements[element] == Mark::wrong ? *first_ : second_, element);
    found.index = base_ | element;
    if (!case_->name.empty()) found.place = case_->name + ", " + found.place;
    if (change_of(element) == Change::unwritten) found.place += ", never written";
    found.context_dependent = change_of(element) == Change::varied;
    return found;
  }

  const TensorCase* case_;
  std::uint64_t base_;
  std::uint64_t seed_;
  std::vector<std::size_t> firsts_;
  std::shared_ptr<Outputs> first_;
  Outputs second_;  ///< Empty if the second fill changed nothing, as then are its marks and the changes.
  std::string trespass_;
  Marks marks_;
  Marks second_marks_;
  std::vector<Change> change_;
};

std::vector<CaseTally> run_cases(const TensorSuite& suite, Target target, const RunContext& context,
                                 std::atomic<bool>& canary_seen) {
  std::vector<CaseTally> tallies(suite.size);
  std::mutex mutex;
  std::size_t done = 0;
  std::size_t first_failure = suite.size;
  const auto run_one = [&](std::size_t number) {
    if (context.is_interrupted()) return;
    const TensorCase tensor_case = suite.make(number);
    CaseRun run(tensor_case, number, target, context);
    CaseTally& tally = tallies[number] = run.tally();
    run.review();
    if (!canary_seen && run.plant_canary()) canary_seen = true;

    const std::scoped_lock lock(mutex);
    if (tally.counts.mismatches != 0 && number < first_failure) {
      first_failure = number;
      tally.counts.diagnosis = run.diagnosis();
    }
    context.report_progress(static_cast<double>(++done) / static_cast<double>(suite.size));
  };
  const int threads = std::min(suite.concurrency, context.options.threads);
  if (threads > 1 && suite.size > 1) {
    parallel_for(threads, suite.size, run_one);
  } else {
    // Outside any parallel region, so that a large case has all threads for its own reference.
    for (std::size_t number = 0; number < suite.size; ++number) run_one(number);
  }
  return tallies;
}

void add_counts(const Result& counts, Result& result) {
  if (result.mismatches == 0 && counts.mismatches != 0) result.diagnosis = counts.diagnosis;
  result.cases += counts.cases;
  result.unjudged += counts.unjudged;
  result.mismatches += counts.mismatches;
  result.digest += counts.digest;
  keep_greater(result.max_ulp, counts.max_ulp);
  keep_greater(result.max_bound_used, counts.max_bound_used);
  keep_greater(result.max_error, counts.max_error);
  for (const Witness& witness : counts.witnesses) {
    if (result.witnesses.size() < max_witnesses) result.witnesses.push_back(witness);
  }
}

}  // namespace

void run_suite(const TensorSuite& suite, Target target, RunContext& context, Result& result) {
  const std::size_t cases_per_region = std::max<std::size_t>((suite.size + max_regions - 1) / max_regions, 1);
  result.domain = suite.domain;
  result.region_size = std::uint64_t{cases_per_region} << 32;
  result.region_digests.assign((suite.size + cases_per_region - 1) / cases_per_region, 0);

  std::atomic<bool> canary_seen = false;
  const std::vector<CaseTally> tallies = run_cases(suite, target, context, canary_seen);
  std::string trespass;
  std::uint64_t unwritten = 0;
  for (std::size_t number = 0; number < suite.size; ++number) {
    add_counts(tallies[number].counts, result);
    result.region_digests[number / cases_per_region] += tallies[number].counts.digest;
    unwritten += tallies[number].unwritten;
    if (trespass.empty()) trespass = tallies[number].trespass;
  }

  const bool clean = result.mismatches == 0 && trespass.empty();
  if (unwritten != 0) result.diagnosis = fmt::format("leaves {} outputs unwritten", unwritten);
  if (!trespass.empty()) result.diagnosis = std::move(trespass);
  if (!std::ranges::all_of(tallies, &CaseTally::done)) {
    result.status = clean ? Status::pass : Status::fail;
    return mark_interrupted(result);
  }
  if (clean && !canary_seen) throw std::logic_error("no element could be judged");
  result.coverage = suite.coverage;
  result.status = clean ? Status::pass : Status::fail;
}

}  // namespace halfcheck::verify
