#include "verify/scalar/sweep/unusual_batches.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>
#include <utility>

#include <fmt/format.h>

#include "verify/scalar/subject/batch_runner.hpp"
#include "verify/scalar/sweep/staged_sweep.hpp"
#include "verify/system/host_mode.hpp"
#include "verify/system/wording.hpp"

namespace halfcheck::verify {
namespace {

constexpr std::uint64_t ragged = 37;
constexpr std::uint64_t very_long = (std::uint64_t{1} << 22) + ragged;

struct Trial {
  Range range;
  std::uint64_t period;  ///< The plan's inputs start over after so many.
  Misaligned misaligned{};
};

/// A GPU sweeps a whole domain in less time than the host needs for one very long batch, and its slabs are longer.
bool needs_a_long_batch(const Sweep& what, const RunOptions& options) {
  const bool has_slabs = !options.host_reference && can_stage(what, {0, what.domain.size()});
  return what.subject.takes_long_batches && !(has_slabs && what.subject.run_allocating);
}

/// Each array alone, and then all.
std::vector<Misaligned> misalignments(const Sweep& what) {
  if (!what.subject.takes_misaligned) return {};
  std::vector<Misaligned> found(what.operation.signature.arity);
  for (std::size_t k = 0; k < found.size(); ++k) found[k].set(k);
  if (!what.subject.run_allocating) found.push_back(Misaligned().set(max_operands));
  Misaligned all;
  for (const Misaligned one : found) all |= one;
  if (found.size() > 1) found.push_back(all);
  return found;
}

/// Ragged ones end as short batches do, so that a fault of the tail is not counted anew on other inputs.
std::vector<Trial> trials_for(const Sweep& what, const ShortPlan& plan, const RunOptions& options) {
  const std::uint64_t size = plan.size();
  std::array ends = plan.telling_ends();
  std::vector<Trial> trials;
  // With an even period, an index that wraps at a power of two could find the right operand.
  const std::uint64_t odd = (size - 1) | 1;
  if (needs_a_long_batch(what, options)) trials.push_back({ending_with(ends[0] - 1, very_long, odd), odd});
  for (const Misaligned misaligned : misalignments(what)) {
    for (const std::uint64_t length : {in_whole_vectors(size), large_array + ragged, std::uint64_t{7}}) {
      // The block that an allocator has kept from the last batch must not hold this one's results.
      std::swap(ends[0], ends[1]);
      trials.push_back({ending_with(ends[0] - 1, length, size), size, misaligned});
    }
  }
  return trials;
}

std::string off_alignment(Misaligned misaligned) {
  constexpr std::array names{"`a`", "`b`", "`c`", "`results`"};
  std::size_t array = 0;
  while (!misaligned[array]) ++array;
  return fmt::format("{} starts one element off alignment", misaligned.count() > 1 ? "every array" : names.at(array));
}

class Trials {
 public:
  Trials(const Sweep& what, const ShortPlan& plan, const std::vector<std::byte>& plain, std::size_t capacity,
         const RunContext& context)
      : what_(what),
        plan_(&plan),
        plain_(&plain),
        type_(what.operation.signature.result),
        opt_out_(context.options.syntax == Syntax::flags ? "--views false" : "views=False"),
        runner_(what.operation.signature, what.subject, capacity, context) {
    for (std::size_t k = 0; k < what.operation.signature.arity; ++k) {
      operands_.at(k).resize(plan.size() * what.operation.signature.operands.at(k).bytes());
      plan.spread.fill(k, 0, plan.size(), operands_.at(k).data(), context.options.isa);
    }
  }

  std::optional<BatchFault> fault_in(const Trial& trial) {
    BatchFault fault = run(trial);
    if (fault.cause.empty()) return std::nullopt;
    if (trial.misaligned.none()) return fault;
    const BatchFault aligned = run({trial.range, trial.period});
    const bool overruns_anew = fault.overran && !aligned.overran;
    if (overruns_anew || fault.wrong.size() > aligned.wrong.size()) {
      fault.cause = fmt::format("{} when {}; {} says that it requires aligned arrays",
                                overruns_anew ? "writes outside its output array" : "wrong",
                                off_alignment(trial.misaligned), opt_out_);
    }
    return fault;
  }

 private:
  BatchFault run(const Trial& trial) {
    const std::string batch = "a batch of " + grouped(trial.range.size());
    const std::string label = trial.misaligned.none() ? batch
                                                      : fmt::format("{} in which {}; {} leaves those out", batch,
                                                                    off_alignment(trial.misaligned), opt_out_);
    BatchFault fault{.length = trial.range.size()};
    std::uint64_t first_wrong = fault.length;
    for (const std::byte fill : {first_fill, second_fill}) {
      runner_.load({operands_[0].data(), operands_[1].data(), operands_[2].data(), nullptr, trial.period}, trial.range,
                   trial.misaligned);
      {
        const HostModeScope mode;
        fault.overran |= !runner_.run(fill, label);
      }
      // A fill that was left may be within the contract's bound, but the other then is not.
      if (!compare(trial, fault, first_wrong) || what_.subject.run_allocating) break;
    }
    if (!fault.wrong.empty()) fault.cause = fmt::format("wrong from element {} of {}", grouped(first_wrong), batch);
    if (fault.overran) fault.cause = "writes outside its output array in " + batch;
    return fault;
  }

  /// Returns whether any result is not the plain batch's.
  bool compare(const Trial& trial, BatchFault& fault, std::uint64_t& first_wrong) {
    const std::size_t bytes = type_.bytes();
    const std::byte* results = runner_.results();
    std::vector<bool> is_settled(trial.period);
    bool differs = false;
    for (std::uint64_t done = 0, length = 0; done < fault.length; done += length) {
      const std::uint64_t start = (trial.range.first + done) % trial.period;
      length = std::min(fault.length - done, trial.period - start);
      if (std::memcmp(results + done * bytes, plain_->data() + start * bytes, length * bytes) == 0) continue;
      differs = true;
      for (std::uint64_t i = 0; i < length; ++i) {
        const std::uint64_t got = load_bits(type_, results, done + i);
        const std::uint64_t plain = load_bits(type_, plain_->data(), start + i);
        if (got == plain || is_settled[start + i]) continue;
        const Expectation want = what_.operation.expect(plan_->spread.at(start + i), what_.rules);
        if (judge(type_, what_.rules, got, want).accepted) continue;
        is_settled[start + i] = true;
        if (!judge(type_, what_.rules, plain, want).accepted) continue;
        fault.wrong.emplace(start + i, got);
        first_wrong = std::min(first_wrong, done + i);
      }
    }
    return differs;
  }

  Sweep what_;
  const ShortPlan* plan_;
  const std::vector<std::byte>* plain_;
  Type type_;
  const char* opt_out_;
  BatchRunner runner_;
  std::array<std::vector<std::byte>, max_operands> operands_;
};

}  // namespace

std::vector<BatchFault> run_unusual_batches(const Sweep& what, const ShortPlan& plan,
                                            const std::vector<std::byte>& plain, const RunContext& context) {
  const std::vector<Trial> planned = trials_for(what, plan, context.options);
  if (planned.empty()) return {};
  const auto length_of = [](const Trial& trial) { return trial.range.size(); };
  Trials trials(what, plan, plain, length_of(std::ranges::max(planned, {}, length_of)), context);
  std::vector<BatchFault> faults;
  for (const Trial& trial : planned) {
    if (context.is_interrupted()) break;
    if (std::optional<BatchFault> fault = trials.fault_in(trial)) faults.push_back(std::move(*fault));
  }
  return faults;
}

}  // namespace halfcheck::verify
