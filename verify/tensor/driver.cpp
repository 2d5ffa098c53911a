#include "verify/tensor/driver.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>

#include "verify/device/guarded_buffer.hpp"
#include "verify/engine/indexing.hpp"
#include "verify/engine/scan.hpp"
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

/// One case, run with both fills and judged.
class CaseRun {
 public:
  CaseRun(const TensorCase& tensor_case, std::uint64_t number, Target target, const RunContext& context)
      : case_(&tensor_case),
        base_(number << 32),
        seed_(draw(context.options.seed, number)),
        firsts_(first_elements(tensor_case)),
        first_(launch_guarded(tensor_case, target, first_fill, context)),
        second_(launch_guarded(tensor_case, target, second_fill, context)),
        marks_(marks_of(first_.outputs)),
        second_marks_(second_.outputs == first_.outputs ? marks_ : marks_of(second_.outputs)),
        change_(marks_.elements.size(), Change::none) {
    if (second_.outputs != first_.outputs) find_changes();
  }

  void add_to(Result& result) const {
    for (std::size_t element = 0; element < change_.size(); ++element) {
      const Mark mark = final_mark(element);
      ++(mark == Mark::unjudged ? result.unjudged : result.cases);
      if (mark != Mark::wrong) continue;
      ++result.mismatches;
      if (result.witnesses.size() < max_witnesses) result.witnesses.push_back(witness(element));
    }
    for (const Marks* marks : {&marks_, &second_marks_}) {
      keep_greater(result.max_ulp, marks->max_ulp);
      keep_greater(result.max_bound_used, marks->max_bound_used);
    }
    for (std::uint64_t i = 0; i < resampled_per_case && !change_.empty(); ++i) confirm(draw(seed_, i) % change_.size());
  }

  std::uint64_t digest() const {
    std::uint64_t sum = 0;
    std::uint64_t index = base_;
    for (const Tensor& output : first_.outputs) {
      for (std::size_t i = 0; i < output.size(); ++i) sum += digest_term(index++, output.bits(i), output.type().bits);
    }
    return sum;
  }

  const std::string& trespass() const { return first_.trespass.empty() ? second_.trespass : first_.trespass; }
  std::uint64_t unwritten() const { return std::ranges::count(change_, Change::unwritten); }

  /// Spoils a seeded element of the first output that was judged right, and throws unless the judge then rejects it.
  /// Returns false if there is no such element.
  bool plant_canary() const {
    const std::size_t count = first_.outputs.front().size();
    for (std::size_t step = 0; step < count; ++step) {
      const std::size_t element = (seed_ % count + step) % count;
      if (final_mark(element) != Mark::right) continue;
      Outputs spoilt = first_.outputs;
      const Type type = spoilt.front().type();
      const std::uint64_t bits = spoilt.front().bits(element);
      const std::uint64_t wrong_float =
          type.is_floating() && type.format.is_finite(bits) ? type.format.canonical_nan() : 0;
      spoilt.front().set_bits(element, type.is_floating() ? wrong_float : bits ^ 1);
      if (marks_of(spoilt).elements[element] == Mark::wrong) return true;
      throw std::logic_error(fmt::format("the canary planted in case {} went unseen", case_->name));
    }
    return false;
  }

 private:
  enum class Change : std::uint8_t { none, varied, unwritten };

  Marks marks_of(const Outputs& outputs) const {
    Marks marks = case_->judge(outputs);
    if (marks.elements.size() != firsts_.back()) {
      throw std::logic_error(
          fmt::format("{} of {} elements of case {} were judged", marks.elements.size(), firsts_.back(), case_->name));
    }
    return marks;
  }

  void find_changes() {
    for (std::size_t k = 0; k < first_.outputs.size(); ++k) {
      const Type type = first_.outputs[k].type();
      for (std::size_t i = 0; i < first_.outputs[k].size(); ++i) {
        const std::uint64_t before = first_.outputs[k].bits(i);
        const std::uint64_t after = second_.outputs[k].bits(i);
        if (before == after) continue;
        const bool kept_fills = before == filled_with(type, first_fill) && after == filled_with(type, second_fill);
        Change& change = change_[firsts_[k] + i];
        change = std::max(change, kept_fills ? Change::unwritten : Change::varied);
      }
    }
  }

  Mark final_mark(std::size_t element) const {
    const bool wrong = change_[element] == Change::unwritten || second_marks_.elements[element] == Mark::wrong;
    return wrong ? Mark::wrong : marks_.elements[element];
  }

  void confirm(std::size_t element) const {
    if (case_->oracle && case_->oracle(first_.outputs, element) != marks_.elements[element]) {
      throw std::logic_error(
          fmt::format("halfcheck's own fault: the reference and the oracle disagree on element {} of case {}", element,
                      case_->name));
    }
  }

  Witness witness(std::size_t element) const {
    confirm(element);
    Witness found =
        case_->describe(marks_.elements[element] == Mark::wrong ? first_.outputs : second_.outputs, element);
    found.index = base_ | element;
    found.place = case_->name + ", " + found.place + (change_[element] == Change::unwritten ? ", never written" : "");
    found.context_dependent = change_[element] == Change::varied;
    return found;
  }

  const TensorCase* case_;
  std::uint64_t base_;
  std::uint64_t seed_;
  std::vector<std::size_t> firsts_;
  Launched first_;
  Launched second_;
  Marks marks_;
  Marks second_marks_;
  std::vector<Change> change_;
};

}  // namespace

void run_suite(const TensorSuite& suite, Target target, RunContext& context, Result& result) {
  const std::size_t cases_per_region = std::max<std::size_t>((suite.size + max_regions - 1) / max_regions, 1);
  result.domain = suite.domain;
  result.region_size = std::uint64_t{cases_per_region} << 32;
  result.region_digests.assign((suite.size + cases_per_region - 1) / cases_per_region, 0);

  std::string trespass;
  std::uint64_t unwritten = 0;
  bool canary_seen = false;
  std::size_t done = 0;
  for (; done < suite.size && !context.is_interrupted(); ++done) {
    const TensorCase tensor_case = suite.make(done);
    const CaseRun run(tensor_case, done, target, context);
    run.add_to(result);
    result.region_digests[done / cases_per_region] += run.digest();
    unwritten += run.unwritten();
    if (trespass.empty() && !run.trespass().empty()) trespass = run.trespass() + " in case " + tensor_case.name;
    canary_seen = canary_seen || run.plant_canary();
    context.report_progress(static_cast<double>(done + 1) / static_cast<double>(suite.size));
  }
  result.digest = std::accumulate(result.region_digests.begin(), result.region_digests.end(), std::uint64_t{0});

  const bool clean = result.mismatches == 0 && trespass.empty();
  if (unwritten != 0) result.diagnosis = fmt::format("leaves {} outputs unwritten", unwritten);
  if (!trespass.empty()) result.diagnosis = std::move(trespass);
  if (done < suite.size) {
    result.status = clean ? Status::error : Status::fail;
    result.reason = "interrupted";
    return;
  }
  if (clean && !canary_seen) throw std::logic_error("no element could be judged");
  result.coverage = suite.coverage;
  result.status = clean ? Status::pass : Status::fail;
}

}  // namespace halfcheck::verify
