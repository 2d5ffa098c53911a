#include "verify/tensor/suite.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <ranges>

#include "verify/run/device/guarded_buffer.hpp"
#include "verify/run/indexing.hpp"
#include "verify/scalar/tally/scan.hpp"
#include "verify/tensor/comparison.hpp"
#include "verify/tensor/driver.hpp"
#include "verify/tensor/error_map.hpp"
#include "verify/tensor/launch.hpp"

namespace halfcheck::verify {
namespace {

/// For each output, the element that its first entry belongs to; then the number of elements.
std::vector<std::size_t> first_elements(const TensorCase& tensor_case) {
  std::vector<std::size_t> firsts;
  std::size_t total = 0;
  for (const auto& [spec, companion] : tensor_case.outputs) {
    firsts.push_back(companion ? firsts.back() : total);
    if (!companion) total += spec.size();
  }
  firsts.push_back(total);
  return firsts;
}

template <class Word>
std::uint64_t digest_of(const std::byte* words, std::size_t count, std::uint64_t first_index) {
  std::uint64_t sum = 0;
  for (std::size_t i = 0; i < count; ++i) {
    Word word{};
    std::memcpy(&word, words + i * sizeof word, sizeof word);
    sum += digest_term(first_index + i, word, 8 * sizeof word);
  }
  return sum;
}

bool holds_first_fill(const Tensor& output) {
  return holds_fill(output.type(), output.data(), output.size(), best_isa());
}

/// One case, launched and judged.
class CaseRun {
 public:
  CaseRun(TensorCase tensor_case, std::uint64_t number, Target target, const RunContext& context)
      : case_(std::move(tensor_case)),
        base_(number << 32),
        seed_(draw(context.options.seed, number)),
        firsts_(first_elements(case_)),
        first_(case_.given) {
    if (!first_) launch(target, context);
    marks_ = marks_of(*first_);
    if (second_.empty()) return;
    second_marks_ = marks_of(second_);
    find_changes();
  }

  CaseTally tally() const {
    CaseTally tally{.first_index = base_, .out_of_bounds = out_of_bounds_};
    Result& counts = tally.counts;
    const std::size_t elements = firsts_.back();
    const auto count = [&](Mark mark) {
      if (second_.empty()) return std::ranges::count(marks_.elements, mark);
      return static_cast<std::ptrdiff_t>(std::ranges::count(std::views::iota(std::size_t{0}, elements), mark,
                                                            [&](std::size_t i) { return final_mark(i); }));
    };
    counts.unjudged = count(Mark::unjudged);
    counts.mismatches = count(Mark::wrong);
    counts.cases = elements - counts.unjudged;
    add_accuracy(second_marks_, counts);
    add_accuracy(marks_, counts);
    for (std::uint64_t i = 0; i < case_.resampled && elements != 0; ++i) confirm(draw(seed_, i) % elements);
    counts.digest = digest(*first_);
    if (other_digest_ && counts.mismatches != 0) counts.digest += draw(counts.digest, *other_digest_);
    tally.unwritten = std::ranges::count(change_, Change::unwritten);
    return tally;
  }

  std::vector<Witness> witnesses() const {
    std::vector<Witness> found;
    for (std::size_t element = 0; element < firsts_.back() && found.size() < max_witnesses; ++element) {
      if (final_mark(element) == Mark::wrong) found.push_back(witness(element));
    }
    return found;
  }

  void review() const {
    if (case_.review) only_second_is_wrong() ? case_.review(second_, second_marks_) : case_.review(*first_, marks_);
  }

  std::optional<FailingCase> failing_case() const {
    if (case_.names.empty() || case_.given || other_digest_) return std::nullopt;
    FailingCase saved{.options = case_.options};
    std::size_t bytes = 0;
    for (const Outputs* tensors : {&case_.inputs, only_second_is_wrong() ? &second_ : first_.get()}) {
      for (const Tensor& tensor : *tensors) {
        bytes += tensor.size_in_bytes();
        if (bytes > FailingCase::most_bytes) return std::nullopt;
        saved.arrays.push_back({case_.names.at(saved.arrays.size()), tensor.type(), tensor.shape(),
                                std::vector(tensor.data(), tensor.data() + tensor.size_in_bytes())});
      }
    }
    return saved;
  }

  std::optional<ErrorMap> error_map() const {
    std::vector<NamedShape> results;
    for (std::size_t k = 0; k < case_.outputs.size(); ++k) {
      if (case_.outputs[k].companion) continue;
      results.push_back(
          {case_.output_name(k) + (case_.name.empty() ? "" : ", with " + case_.name), case_.outputs[k].spec.shape});
    }
    if (second_.empty()) return error_map_of(results, marks_.elements, marks_.shares);
    std::vector<Mark> marks(firsts_.back());
    for (std::size_t element = 0; element < marks.size(); ++element) marks[element] = final_mark(element);
    return error_map_of(results, marks, marks_.shares);
  }

  std::string diagnosis() const {
    if (!case_.diagnose) return "";
    const bool first_is_wrong = std::ranges::find(marks_.elements, Mark::wrong) != marks_.elements.end();
    if (first_is_wrong) return case_.diagnose(*first_);
    return std::ranges::count(second_marks_.elements, Mark::wrong) != 0 ? case_.diagnose(second_) : "";
  }

  bool plant_canary() {
    Tensor& output = first_->front();
    for (std::size_t step = 0; step < output.size(); ++step) {
      const std::size_t element = (seed_ % output.size() + step) % output.size();
      if (final_mark(element) != Mark::right) continue;
      const Type type = output.type();
      const std::uint64_t bits = output.bits(element);
      const std::uint64_t wrong_float =
          type.is_floating() && type.format.is_finite(bits) ? type.format.canonical_nan() : 0;
      output.set_bits(element,
                      case_.just_outside ? case_.just_outside(element) : (type.is_floating() ? wrong_float : bits ^ 1));
      const Mark mark = case_.judge_one ? case_.judge_one(*first_, element) : marks_of(*first_).elements[element];
      output.set_bits(element, bits);
      if (mark == Mark::wrong) return true;
      if (mark == Mark::unjudged && case_.just_outside) return false;  // a NaN that a kernel need not give
      throw std::logic_error(fmt::format("the canary planted in case {} went unseen", case_.name));
    }
    return false;
  }

 private:
  enum class Change : std::uint8_t { none, varied, unwritten };

  bool only_second_is_wrong() const {
    return std::ranges::count(second_marks_.elements, Mark::wrong) != 0 &&
           std::ranges::count(marks_.elements, Mark::wrong) == 0;
  }

  void launch(Target target, const RunContext& context) {
    Launched first = launch_guarded(case_, target, first_fill, context);
    const bool runs_again = !case_.is_slow || std::ranges::any_of(first.outputs, holds_first_fill);
    Launched second = runs_again ? launch_guarded(case_, target, second_fill, context) : first;
    out_of_bounds_ = first.out_of_bounds.empty() ? second.out_of_bounds : first.out_of_bounds;
    if (context.options.compares_kernels) {
      Launched other = launch_other(case_, target, context);
      if (out_of_bounds_.empty()) out_of_bounds_ = other.out_of_bounds;
      other_digest_ = digest(other.outputs);
      compare_with(std::move(other.outputs), case_);
    }
    if (!out_of_bounds_.empty()) out_of_bounds_ += " in case " + case_.name;
    if (second.outputs != first.outputs) second_ = std::move(second.outputs);
    first_ = std::make_shared<Outputs>(std::move(first.outputs));
  }

  std::uint64_t digest(const Outputs& outputs) const {
    std::uint64_t sum = 0;
    std::uint64_t index = base_;
    for (const Tensor& output : outputs) {
      sum += with_word(output.type(), [&]<class Word>(Word) {
        return vectorised<digest_of<Word>>(best_isa(), output.data(), output.size(), index);
      });
      index += output.size();
    }
    return sum;
  }

  Marks marks_of(const Outputs& outputs) const {
    Marks marks = case_.judge(outputs);
    if (marks.elements.size() != firsts_.back()) {
      throw std::logic_error(
          fmt::format("{} of {} elements of case {} were judged", marks.elements.size(), firsts_.back(), case_.name));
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
    if (case_.oracle && case_.oracle(*first_, element) != marks_.elements[element]) {
      throw std::logic_error(
          fmt::format("halfcheck's own fault: the reference and the oracle disagree on element {} of case {}", element,
                      case_.name));
    }
  }

  Witness witness(std::size_t element) const {
    confirm(element);
    Witness found = case_.describe(marks_.elements[element] == Mark::wrong ? *first_ : second_, element);
    found.index = base_ | element;
    if (!case_.name.empty()) found.place = case_.name + ", " + found.place;
    if (change_of(element) == Change::unwritten) found.place += ", never written";
    found.context_dependent = change_of(element) == Change::varied;
    return found;
  }

  TensorCase case_;
  std::uint64_t base_;
  std::uint64_t seed_;
  std::vector<std::size_t> firsts_;
  std::shared_ptr<Outputs> first_;
  Outputs second_;  ///< Empty if the second fill changed nothing, as then are its marks and the changes.
  std::string out_of_bounds_;
  std::optional<std::uint64_t> other_digest_;  ///< In an equivalence.
  Marks marks_;
  Marks second_marks_;
  std::vector<Change> change_;
};

class SuiteRunner : public CaseRunner {
 public:
  SuiteRunner(const TensorSuite& suite, Target target, const RunContext& context)
      : suite_(&suite), target_(target), context_(&context) {}

  CaseTally run(std::size_t number) override {
    last_.reset();  // so that two are never in memory at once
    CaseTally tally{.first_index = std::uint64_t{number} << 32};
    try {
      tally = last_.emplace(suite_->make(number), number, target_, *context_).tally();
      last_->review();
    } catch (const Refusal& refusal) {
      tally.refusal = refusal.what();
    }
    if (suite_->observe) suite_->observe(number, tally);
    return tally;
  }
  std::vector<Witness> witnesses() override { return last_->witnesses(); }
  std::string diagnosis() override { return last_->diagnosis(); }
  std::optional<FailingCase> failing_case() override { return last_->failing_case(); }
  std::optional<ErrorMap> error_map() override { return last_->error_map(); }
  bool plant_canary() override { return last_ && last_->plant_canary(); }

 private:
  const TensorSuite* suite_;
  Target target_;
  const RunContext* context_;
  std::optional<CaseRun> last_;
};

}  // namespace

void run_suite(const TensorSuite& suite, Target target, const RunContext& context, Result& result) {
  const std::size_t cases_per_region = std::max<std::size_t>((suite.size + max_regions - 1) / max_regions, 1);
  run_cases({.domain = suite.domain,
             .coverage = suite.coverage,
             .size = suite.size,
             .region_size = std::uint64_t{cases_per_region} << 32,
             .regions = (suite.size + cases_per_region - 1) / cases_per_region,
             .concurrency = suite.concurrency,
             .runs_alone = suite.runs_alone,
             .make_runner = [&] { return std::make_unique<SuiteRunner>(suite, target, context); }},
            context, result);
}

CaseTally run_case(TensorCase tensor_case, Target target, const RunContext& context) {
  const TensorSuite suite{.make = [&](std::size_t /*number*/) { return std::move(tensor_case); }};
  SuiteRunner runner(suite, target, context);
  CaseTally tally = runner.run(0);
  if (tally.counts.mismatches != 0) tally.counts.failing_case = runner.failing_case();
  return tally;
}

void run_given(const std::vector<TensorCase>& cases, const RunContext& context, Result& result) {
  const auto make = [&](std::size_t number) { return cases[number]; };
  run_suite({.domain = {.name = "given"}, .coverage = Coverage::given, .size = cases.size(), .make = make}, Target::cpu,
            context, result);
}

}  // namespace halfcheck::verify
