#include "verify/tensor/formula/device/judge.hpp"

#if HALFCHECK_WITH_CUDA
#include <future>

#include "verify/numbers/seeded.hpp"
#include "verify/system/host_mode.hpp"
#include "verify/tensor/device_tensor.hpp"
#include "verify/tensor/error_map.hpp"
#include "verify/tensor/formula/device/evaluation.hpp"
#include "verify/tensor/formula/diagnosis.hpp"

namespace halfcheck::verify::formula {
namespace {

using device::Tally;

/// One result, marked.
class Marked {
 public:
  Marked(const Problem& problem, std::size_t k, const Precision& precision, const Tensor& output)
      : evaluation_(Plan(problem.formula, problem.formula.results[k], precision, output.type()), problem.arguments),
        all_{.program = evaluation_.program(),
             .first = 0,
             .got = device_data(output),
             .type = output.type(),
             .is_gradient = problem.is_gradient(k),
             .row = static_cast<std::uint32_t>(row_length_of(problem.formula.nodes[problem.formula.results[k]])),
             .largest = nullptr,
             .marks = nullptr},
        tally_(tally_of(all_)) {
    // Most formulas have no wide ball, and so need no row's largest.
    if (tally_.wide == 0) return;
    auto* const largest = evaluation_.allocate<double>(output.size() / all_.row + 1);
    find_largest(all_.program, all_.row, largest);
    all_.largest = largest;
    tally_ = tally_of(all_);
  }

  const Tally& tally() const { return tally_; }
  Ball ball(std::size_t index) { return evaluation_.ball(index); }

  void append_marks(std::vector<Mark>& marks) {
    const std::size_t count = all_.program.elements;
    const DeviceBuffer buffer(count);
    device::Marking kept = all_;
    kept.marks = reinterpret_cast<Mark*>(buffer.data());
    tally_of(kept);
    marks.resize(marks.size() + count);
    copy_to_host(marks.data() + marks.size() - count, buffer.data(), count);
  }

  /// That of one element if it had these bits. The user's tensor is left as it is.
  Mark mark_with(std::size_t index, std::uint64_t bits) {
    auto* const got = evaluation_.allocate<std::uint64_t>(1);
    copy_to_device(got, &bits, sizeof bits);
    device::Marking one = all_;
    one.first = static_cast<std::uint32_t>(index);
    one.program.elements = one.first + 1;
    one.got = got;
    const Tally tally = tally_of(one);
    return tally.wrong != 0 ? Mark::wrong : (tally.unjudged != 0 ? Mark::unjudged : Mark::right);
  }

 private:
  Tally tally_of(const device::Marking& marking) {
    auto* const total = evaluation_.allocate<Tally>(1);
    mark(marking, total);
    finish_device_work();
    Tally tally;
    copy_to_host(&tally, total, sizeof tally);
    return tally;
  }

  device::Evaluation evaluation_;
  device::Marking all_;
  Tally tally_;
};

class DeviceRunner : public CaseRunner {
 public:
  DeviceRunner(const Problem& problem, const Precision& precision, const Outputs& outputs, const RunOptions& options)
      : problem_(&problem),
        precision_(precision),
        outputs_(&outputs),
        options_(&options),
        oracle_(problem.formula, problem.arguments, options.threads) {}

  CaseTally run(std::size_t number) override {
    std::size_t elements = 0;
    for (const Tensor& output : *outputs_) elements += output.size();
    std::vector<Place> sample(problem_->resampled());
    for (std::size_t i = 0; i < sample.size(); ++i)
      sample[i] = place_of(draw(draw(options_->seed, number), i) % elements);
    // The oracle takes about as long as the GPU, so it starts on its rows now.
    const std::future<void> ahead = std::async(std::launch::async, [&] {
      const HostModeScope mode;
      for (const auto& [k, index] : sample) oracle_.value(problem_->formula.results[k], index);
    });

    CaseTally tally;
    Result& counts = tally.counts;
    Marks marks{.misrounded = Misrounded{std::vector<std::uint64_t>(histogram_bins)}};
    for (std::size_t first = 0; const Tensor& output : *outputs_) {
      const Tally& own = marked_.emplace_back(*problem_, marked_.size(), precision_, output).tally();
      own.errors.add_to(marks);
      counts.mismatches += own.wrong;
      counts.unjudged += own.unjudged;
      counts.digest += digest_on_device(output, first);
      first += output.size();
    }
    counts.cases = elements - counts.unjudged;
    add_accuracy(marks, counts);
    ahead.wait();
    for (const Place& place : sample) confirmed_ball(place);
    if (counts.mismatches != 0) {
      for (Marked& each : marked_) each.append_marks(marks_);
    }
    return tally;
  }

  std::vector<Witness> witnesses() override {
    std::vector<Witness> found;
    for (std::size_t element = 0; element < marks_.size() && found.size() < max_witnesses; ++element) {
      if (marks_[element] != Mark::wrong) continue;
      const auto [k, index] = place_of(element);
      found.push_back(problem_->witness(k, index, confirmed_ball({k, index}), bits_of((*outputs_)[k], index)));
      found.back().index = element;
    }
    return found;
  }

  std::string diagnosis() override {
    // Some faults hold all the scores at once.
    if (problem_->formula.has_contraction && largest_node(problem_->formula) > 1 << 26)
      return "too large to search for a cause; judge a slice that has a wrong element";
    marked_.clear();  // for the room
    Diagnosis found;
    found.consider(*problem_, precision_, marks_, [&](const Problem& problem, const Precision& precision) {
      std::vector<Mark> marks;
      for (std::size_t k = 0; k < outputs_->size(); ++k)
        Marked(problem, k, precision, (*outputs_)[k]).append_marks(marks);
      return marks;
    });
    return found.text(options_->syntax);
  }

  /// The GPU keeps no share of single elements, so it shows only which are wrong.
  std::optional<ErrorMap> error_map() override {
    if (marks_.empty()) return std::nullopt;
    std::vector<NamedShape> results;
    for (const Tensor& output : *outputs_)
      results.push_back(
          {outputs_->size() == 1 ? "the result" : "result " + std::to_string(results.size()), output.shape()});
    return error_map_of(results, marks_);
  }

  bool plant_canary() override {
    for (std::size_t k = 0; k < marked_.size(); ++k) {
      const Tensor& output = (*outputs_)[k];
      std::size_t index = options_->seed % output.size();
      if (marked_[k].mark_with(index, bits_of(output, index)) != Mark::right) {
        std::vector<Mark> marks;
        marked_[k].append_marks(marks);
        index = std::ranges::find(marks, Mark::right) - marks.begin();
        if (index == marks.size()) continue;
      }
      const Mark mark = marked_[k].mark_with(index, pattern_outside(marked_[k].ball(index), output.type().format));
      if (mark == Mark::right) throw std::logic_error("the canary planted on the GPU went unseen");
      if (mark == Mark::wrong) return true;
    }
    return false;
  }

 private:
  /// A result, and an index into it.
  using Place = std::pair<std::size_t, std::size_t>;

  Place place_of(std::size_t element) const {
    std::size_t k = 0;
    for (; element >= outputs_->at(k).size(); ++k) element -= (*outputs_)[k].size();
    return {k, element};
  }

  /// The oracle vouches for the ball, and the host for the mark that follows from it.
  Ball confirmed_ball(Place place) {
    const auto [k, index] = place;
    const Ball ball = marked_[k].ball(index);
    oracle_.confirm(problem_->formula.results[k], index, ball);
    const Type type = (*outputs_)[k].type();
    const std::uint64_t bits = bits_of((*outputs_)[k], index);
    const bool is_wrong = share_of(ball, cell_of(type, bits), type, problem_->is_gradient(k)) > 1;
    if (is_wrong != (marked_[k].mark_with(index, bits) == Mark::wrong))
      throw std::logic_error("halfcheck's own fault: the GPU and the host disagree on a mark");
    return ball;
  }

  const Problem* problem_;
  Precision precision_;
  const Outputs* outputs_;
  const RunOptions* options_;
  Oracle oracle_;
  std::vector<Marked> marked_;
  std::vector<Mark> marks_;  ///< Only of a failure.
};

}  // namespace

void judge_on_device(Problem problem, const Precision& precision, Outputs outputs, const RunContext& context,
                     Result& result) {
  use_device(context.device);
  for (std::vector<Tensor>* tensors : {&problem.arguments, &outputs}) {
    for (Tensor& tensor : *tensors) tensor = on_device(std::move(tensor), context.device);
  }
  run_cases(
      {.domain = {.name = "given"},
       .coverage = Coverage::given,
       .size = 1,
       .region_size = std::uint64_t{1} << 32,
       .regions = 1,
       .make_runner = [&] { return std::make_unique<DeviceRunner>(problem, precision, outputs, context.options); }},
      context, result);
}

}  // namespace halfcheck::verify::formula
#else
// NOLINTNEXTLINE(performance-unnecessary-value-param): the real one changes them
void halfcheck::verify::formula::judge_on_device(Problem /*problem*/, const Precision& /*precision*/,
                                                 Outputs /*outputs*/, const RunContext& context, Result& /*result*/) {
  use_device(context.device);  // it throws
}
#endif
