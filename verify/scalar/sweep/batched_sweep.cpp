// The general sweep: the host makes the operands and judges the results, wherever the subject runs.
#include <algorithm>
#include <cstring>
#include <mutex>

#include "verify/scalar/subject/batch_runner.hpp"
#include "verify/scalar/sweep/short_plan.hpp"
#include "verify/scalar/sweep/sweep.hpp"
#include "verify/scalar/tally/scan.hpp"
#include "verify/system/host_mode.hpp"
#include "verify/system/parallel.hpp"

namespace halfcheck::verify {
namespace {

/// A host batch stays in the first-level cache. Any other is large enough to hide the latency of copies or of a
/// framework.
std::size_t batch_size(const Subject& subject) {
  return subject.target == Target::cpu && !subject.run_allocating ? digest_columns : std::size_t{1} << 18;
}
constexpr std::uint64_t chunk_size = std::uint64_t{1} << 18;
/// Bounds the memory of a device sweep. More threads than this only wait for the bus.
constexpr int max_device_threads = 16;

/// Runs and judges batches on one thread.
class Worker {
 public:
  Worker(const Sweep& what, const RunContext& context)
      : what_(what),
        type_(what.operation.signature.result),
        isa_(context.options.isa),
        capacity_(std::min<std::uint64_t>(batch_size(what.subject), in_whole_vectors(what.domain.size()))),
        region_bits_(region_bits(what.domain.size())),
        resample_(context.options.shard.resample(what.domain.size(), context.options.seed)),
        runner_(what.operation.signature, what.subject, capacity_, context),
        want_(Target::cpu, capacity_ * type_.bytes()) {}

  void sweep(Range range) {
    const HostModeScope mode;
    const std::uint64_t batch = batch_size(what_.subject);
    for (std::uint64_t first = range.first; first < range.end;) {
      const std::uint64_t end = std::min(range.end, (first / batch + 1) * batch);
      batch_ = {first / batch * batch, std::min(what_.domain.size(), (first / batch + 1) * batch)};
      check_batch(first, end - first);
      first = end;
    }
  }

  const Tally& tally() const { return tally_; }

 private:
  struct Findings {
    bool differs = false;
    bool holds_fill = false;
  };

  /// The last batch is filled up with inputs from the start, or its own last ones would meet only the code for tails.
  const Batch& load() {
    const std::uint64_t length = what_.subject.short_batches == 0 ? batch_.size() : in_whole_vectors(batch_.size());
    return runner_.load(what_.domain, batch_.first, length);
  }

  /// Moves the results of the batch from index `first` on to the front.
  void drop_before(std::uint64_t first, std::byte* results) const {
    if (first == batch_.first) return;
    std::memmove(results, results + (first - batch_.first) * type_.bytes(), (batch_.end - first) * type_.bytes());
  }

  /// A batch is run whole even where a shard ends in it, so that shards see what the unsplit run does.
  void check_batch(std::uint64_t first, std::size_t count) {
    // The reference goes first, so that a subject that writes to its operands cannot change what is expected.
    Batch operands = load();
    operands.results = want_.host();
    const std::uint32_t rounding_error = what_.operation.expect_batch(operands, what_.rules, isa_);
    tally_.overran |= !runner_.run(first_fill);
    drop_before(first, want_.host());
    drop_before(first, runner_.results());

    const auto digests_before = tally_.region_digests;
    Findings findings = scan_rows(first, count);
    // A subject that allocates its results never sees the fill.
    if (findings.holds_fill && !what_.subject.run_allocating) {
      run_with_second_fill(first, count);
      tally_.region_digests = digests_before;
      findings = scan_rows(first, count);
    }

    const bool by_class = counts_by_class(what_.operation.signature);
    if (by_class || count != batch_.size() ||
        (findings.differs && !differ_only_in_nan(type_, what_.rules, runner_.results(), want_.host(), count, isa_))) {
      judge_each(first, count, by_class);
    } else {
      tally_.rounding_error = std::max(tally_.rounding_error, rounding_error);
    }
    keep_resampled(first, count);
    tally_.cases += count;
  }

  Findings scan_rows(std::uint64_t first, std::size_t count) {
    Findings findings;
    for (std::size_t done = 0; done < count;) {
      const std::uint64_t index = first + done;
      const std::size_t length = std::min<std::size_t>(count - done, digest_columns - index % digest_columns);
      const std::size_t offset = done * type_.bytes();
      const Scan row = scan(type_, runner_.results() + offset, want_.host() + offset, index, length, isa_);
      tally_.region_digests[index >> region_bits_] += row.digest;
      findings.differs |= row.differs;
      findings.holds_fill |= row.holds_fill;
      done += length;
    }
    return findings;
  }

  /// Tells an output that equals the first fill by right from one that was never written. The results of the first
  /// run are kept, except that an unwritten one becomes whichever fill is wrong for it.
  void run_with_second_fill(std::uint64_t first, std::size_t count) {
    const std::size_t bytes = count * type_.bytes();
    first_results_.assign(runner_.results(), runner_.results() + bytes);
    load();
    tally_.overran |= !runner_.run(second_fill);
    drop_before(first, runner_.results());
    if (std::memcmp(first_results_.data(), runner_.results(), bytes) == 0) return;

    const std::uint64_t fill = filled_with(type_, first_fill);
    for (std::size_t i = 0; i < count; ++i) {
      const std::uint64_t before = load_bits(type_, first_results_.data(), i);
      const std::uint64_t after = load_bits(type_, runner_.results(), i);
      if (before == after) continue;
      const std::uint64_t want = load_bits(type_, want_.host(), i);
      if (before == fill && after == filled_with(type_, second_fill)) {
        ++tally_.unwritten;
        store_bits(type_, runner_.results(), i, (want & type_.top_bit()) != 0 ? after : before);
      } else {  // two answers for one input: judge the one that is not plainly right
        const HostModeScope mode;
        const Expectation expectation = expectation_at(first, i);
        store_bits(type_, runner_.results(), i,
                   judge(type_, what_.rules, after, expectation).accepted ? before : after);
      }
    }
  }

  Expectation expectation_at(std::uint64_t first, std::size_t i) const {
    if (!what_.operation.is_another_subject()) return what_.operation.expect(what_.domain.at(first + i), what_.rules);
    const std::uint64_t bits = load_bits(type_, want_.host(), i);
    return {.bits = bits, .unrounded = to_double(type_, bits)};
  }

  void judge_each(std::uint64_t first, std::size_t count, bool by_class) {
    const HostModeScope mode;
    for (std::size_t i = 0; i < count; ++i) {
      const Observation seen{first + i, load_bits(type_, runner_.results(), i)};
      const Packed input = what_.domain.at(seen.index);
      const Expectation want = expectation_at(first, i);
      const Verdict verdict = judge(type_, what_.rules, seen.got, want);
      if (verdict.same) {
        tally_.rounding_error = std::max(tally_.rounding_error, want.error);
        if (by_class && want.error != 0) tally_.consider_worst({static_cast<float>(want.error) * 0x1p-32F, seen.index});
      } else {
        tally_.add_deviation(seen, verdict, what_.operation.signature, input, want);
        if (what_.operation.is_another_subject()) {
          tally_.region_digests[seen.index >> region_bits_] += further_term(seen.index, seen.got, want.bits, 0);
          if (!verdict.accepted) tally_.keep_other_result(seen.index, want.bits);
        }
      }
      if (by_class) {
        const PatternClass pattern_class = what_.operation.signature.operands[0].format.classify(input);
        ClassCount& counts = tally_.by_class.at(static_cast<std::size_t>(pattern_class));
        ++counts.cases;
        counts.mismatches += verdict.accepted ? 0 : 1;
      }
    }
  }

  void keep_resampled(std::uint64_t first, std::size_t count) {
    const int bits = resample_.stratum_bits;
    for (std::uint64_t stratum = first >> bits; stratum <= (first + count - 1) >> bits; ++stratum) {
      const std::uint64_t index = resample_.near(stratum << bits);
      if (index - first < count)
        tally_.resampled.push_back({index, load_bits(type_, runner_.results(), index - first)});
    }
  }

  Sweep what_;
  Type type_;
  Isa isa_;
  std::size_t capacity_;
  int region_bits_;
  Resample resample_;
  BatchRunner runner_;
  Range batch_{};
  GuardedBuffer want_;
  std::vector<std::byte> first_results_;
  Tally tally_;
};

}  // namespace

Tally sweep_in_batches(const Sweep& what, Range range, const RunContext& context) {
  Tally total;
  if (range.size() == 0) return total;
  const std::uint64_t first_chunk = range.first / chunk_size;
  WorkQueue chunks((range.end - 1) / chunk_size + 1 - first_chunk);
  const int threads = context.options.threads;
  std::mutex merging;
  run_in_parallel(what.subject.target == Target::cpu ? threads : std::min(threads, max_device_threads), chunks,
                  [&](int thread) {
                    Worker worker(what, context);
                    for (std::uint64_t chunk = 0; !context.is_interrupted() && chunks.take(chunk);) {
                      const std::uint64_t start = (first_chunk + chunk) * chunk_size;
                      worker.sweep({std::max(start, range.first), std::min(start + chunk_size, range.end)});
                      if (thread == 0)
                        context.report_progress(static_cast<double>(chunk + 1) / static_cast<double>(chunks.count()));
                    }
                    const std::scoped_lock lock(merging);
                    total.merge(worker.tally());
                  });
  return total;
}

}  // namespace halfcheck::verify
