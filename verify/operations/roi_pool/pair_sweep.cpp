#include "verify/operations/roi_pool/pair_sweep.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <set>
#include <stdexcept>
#include <vector>

#include <fmt/format.h>

#include "verify/operations/roi_pool/cases/cases.hpp"
#include "verify/operations/roi_pool/judge/forward_judge.hpp"
#include "verify/operations/roi_pool/pair_batch.hpp"
#include "verify/operations/roi_pool/reference/oracle.hpp"
#include "verify/run/device/guarded_buffer.hpp"
#include "verify/run/indexing.hpp"
#include "verify/system/host_mode.hpp"
#include "verify/system/parallel.hpp"
#include "verify/tensor/driver.hpp"
#include "verify/tensor/launch.hpp"
#include "verify/tensor/values.hpp"

namespace halfcheck::verify::roi_pool {
namespace {

constexpr std::uint32_t row = 1 << 16;
constexpr std::uint64_t all_pairs = std::uint64_t{1} << 32;
constexpr std::size_t batches_resampled = 32;

std::vector<std::uint32_t> batch_starts(bool all, Format format, std::uint32_t batch, std::uint64_t seed) {
  std::vector<std::uint32_t> starts;
  if (all) {
    for (std::uint64_t first = 0; first < all_pairs; first += batch)
      starts.push_back(static_cast<std::uint32_t>(first));
    return starts;
  }
  std::set<std::uint32_t> firsts;
  for (const std::uint64_t magnitude :
       {std::uint64_t{0}, std::uint64_t{1}, format.min_normal() - 1, format.min_normal(), format.one(),
        format.max_finite() - 1, format.max_finite(), format.infinity(), format.infinity() + 1,
        format.infinity() + format.min_normal() / 2}) {
    for (const bool negative : {false, true})
      firsts.insert(static_cast<std::uint32_t>(format.with_sign(negative, magnitude)));
  }
  for (Draws draws(seed); firsts.size() < 24;) firsts.insert(static_cast<std::uint32_t>(draws.below(row)));
  for (const std::uint32_t a : firsts) starts.push_back(a * row);
  return starts;
}

std::uint16_t start_of(const Kernel& kernel) {
  const Format format = kernel.type.format;
  const bool is_lowest = kernel.model.contract.no_winner == RoiNoWinner::lowest;
  return static_cast<std::uint16_t>(format.with_sign(true, is_lowest ? format.max_finite() : format.infinity()));
}

/// One thread's tensors, and what it does with a batch.
class PairRunner : public CaseRunner {
 public:
  PairRunner(const PairSweep& sweep, const std::vector<std::uint32_t>& starts, std::uint32_t count,
             const RunContext& context)
      : sweep_(&sweep),
        starts_(&starts),
        context_(&context),
        count_(count),
        on_device_(sweep.before.target == Target::cuda) {
    if (!on_device_) return;
    use_device(context.device);
    device_ = DeviceBuffer(bytes() + GuardedBuffer::guard_bytes);
  }

  CaseTally run(std::size_t number) override {
    first_ = starts_->at(number);
    const PairBatch batch = batch_in(memory());
    if (on_device_) {
      fill_on_device(batch);
      finish_device_work();  // the kernel may use a stream of its own
    } else {
      for (std::uint32_t i = 0; i < count_; ++i) batch.fill(i);
    }
    launch(sweep_->before, batch, batch.before);
    if (sweep_->after) launch(*sweep_->after, batch, batch.after);

    const PairTally tally = judge();
    if (tally.cases != count_) throw std::logic_error("some pairs were not judged");
    is_clean_ = tally.mismatches == 0;
    if (is_clean_ && number % (starts_->size() / batches_resampled + 1) == 0 &&
        ask_oracle(batch, static_cast<std::uint32_t>(draw(context_->options.seed, number) % count_))) {
      throw std::logic_error("halfcheck's own fault: the oracle rejects a passed pair");
    }
    CaseTally counted{first_, {.cases = tally.cases, .mismatches = tally.mismatches, .digest = tally.digest}};
    if (sweep_->after)
      counted.counts.classes = {{"value changes", tally.value_changes}, {"argmax changes", tally.argmax_changes}};
    return counted;
  }

  bool plant_canary() override {
    if (!is_clean_) return false;
    const auto i = static_cast<std::uint32_t>(draw(~context_->options.seed, 0) % count_);
    const PairBatch batch = batch_in(memory());
    const std::uint16_t right = batch.expected(i, batch.before.start).value;
    const auto wrong = static_cast<std::uint16_t>(~right);
    copy(copy_to_device, batch.before.values + i, &wrong, sizeof wrong);
    if (judge().mismatches != 1) throw std::logic_error("the canary planted among the pairs went unseen");
    copy(copy_to_device, batch.before.values + i, &right, sizeof right);
    return true;
  }

  std::vector<Witness> witnesses() override {
    const PairBatch batch = fetched();
    std::vector<Witness> found;
    for (std::uint32_t i = 0; i < count_ && found.size() < max_witnesses; ++i) {
      if (batch.judge(i).mismatches == 0) continue;
      const std::optional<Witness> wrong = ask_oracle(batch_in(memory()), i);
      if (!wrong && !sweep_->after) throw std::logic_error("halfcheck's own fault: the oracle accepts a rejected pair");
      // Two kernels that each keep their contract can still refute the claim.
      found.push_back(wrong ? *wrong : witness(batch, i, batch.after.at(i), batch.before.at(i), "against the claim"));
    }
    return found;
  }

 private:
  static constexpr std::size_t box_offset = 64;
  static constexpr std::size_t input_offset = 256;

  std::size_t bytes() const { return input_offset + std::size_t{count_} * (sweep_->after ? 16 : 10); }
  std::byte* on_host() { return (host_ ? *host_ : host_.emplace(Target::cpu, bytes())).host(); }
  std::byte* memory() { return on_device_ ? device_.data() : on_host(); }

  void launch(const Kernel& kernel, const PairBatch& batch, const PairOutputs& outputs) {
    const int rows = static_cast<int>(batch.per_plane) / pairs_per_row;
    const int stretch = sweep_->stacked ? 2 : 1;
    const RoiPoolShape shape{1,
                             static_cast<int>(count_ / batch.per_plane),
                             rows * stretch,
                             pairs_per_row * 2 / stretch,
                             1,
                             rows,
                             pairs_per_row};
    Tensor box(TensorSpec(kernel.box_type.value_or(box_type_for(kernel.type)), {1, 5}));
    box.set_bits(3, nearest_bits(box.type().format, shape.width - 1));
    box.set_bits(4, nearest_bits(box.type().format, shape.height - 1));
    std::byte* const boxes = memory() + box_offset;
    copy(copy_to_device, boxes, box.data(), box.size_in_bytes());
    const TensorCall whole{.arguments = {{{kernel.type, input_shape(shape)}, batch.input}, {box.spec(), boxes}},
                           .may_refuse = sweep_->is_users};
    const HostModeScope mode;
    enter(context_->watch, {.label = "pairs"});
    try {
      kernel.forward({shape, 1, box.type(), boxes, batch.input, outputs.values, outputs.argmax, &whole});
    } catch (const std::invalid_argument& error) {
      if (!sweep_->is_users) throw;
      leave(context_->watch);
      throw Refusal(error.what());
    }
    if (on_device_) finish_device_work();
    leave(context_->watch);
  }

  /// A block of memory holds a tally, the box, the input, and the argmax and values of each kernel.
  PairBatch batch_in(std::byte* block) const {
    const auto at = [&](std::size_t bytes_per_pair) { return block + input_offset + bytes_per_pair * count_; };
    const auto outputs = [&](std::size_t from, const Kernel& kernel) {
      return PairOutputs{reinterpret_cast<std::uint16_t*>(at(from + 4)),
                         kernel.has_argmax ? reinterpret_cast<std::int32_t*>(at(from)) : nullptr, start_of(kernel)};
    };
    return {.first = first_,
            .count = count_,
            .per_plane = sweep_->is_users ? 1024U : 4096U,
            .stacked = sweep_->stacked,
            .infinity = static_cast<std::uint16_t>(sweep_->before.type.format.infinity()),
            .nan_wins = sweep_->before.model.contract.nan == RoiNan::propagate,
            .any_tied_zero = sweep_->before.model.contract.any_tied_zero,
            .input = reinterpret_cast<std::uint16_t*>(at(0)),
            .before = outputs(4, sweep_->before),
            .after = sweep_->after ? outputs(10, *sweep_->after) : PairOutputs{},
            .changes_up_to_lowest = sweep_->changes_up_to_lowest};
  }

  void copy(decltype(copy_to_host)& across, void* to, const void* from, std::size_t size) const {
    if (on_device_) return across(to, from, size);
    std::memcpy(to, from, size);
  }

  PairBatch fetched() {
    if (on_device_) copy_to_host(on_host(), device_.data(), bytes());
    return batch_in(on_host());
  }

  PairTally judge() {
    PairTally tally;
    if (on_device_ && !context_->options.host_reference) {
      copy_to_device(memory(), &tally, sizeof tally);
      judge_on_device(batch_in(memory()), reinterpret_cast<PairTally*>(memory()));
      finish_device_work();
      copy_to_host(&tally, memory(), sizeof tally);
      return tally;
    }
    const PairBatch batch = fetched();
    std::vector<PairTally> parts(count_ / row);
    parallel_for(context_->options.threads, parts.size(), [&](std::uint64_t number) {
      PairTally part;
      for (std::uint32_t b = 0; b < row; ++b) part.add(batch.judge(static_cast<std::uint32_t>(number) * row + b));
      parts[number] = part;
    });
    for (const PairTally& part : parts) tally.add(part);
    return tally;
  }

  Witness witness(const PairBatch& batch, std::uint32_t i, PairResult got, PairResult want, const char* what) const {
    const Type type = sweep_->before.type;
    return {.index = batch.first + i,
            .inputs = {show(type, batch.a(i)), show(type, batch.b(i))},
            .got = show(type, got.value),
            .want = show(type, want.value),
            .place = fmt::format("{}, cells {} and {}", what, batch.cell(i, 0), batch.cell(i, 1)) +
                     (sweep_->before.has_argmax ? fmt::format("; argmax {}, want {}", got.argmax, want.argmax) : "")};
  }

  /// The witness, if the oracle rejects either kernel's output for pair `i`.
  std::optional<Witness> ask_oracle(const PairBatch& batch, std::uint32_t i) const {
    const Type type = sweep_->before.type;
    const auto pair = std::make_shared<Problem>(blank_problem("", type, {1, 1, 1, 2, 1, 1, 1}, {{0, 0, 0, 1, 0}}));
    pair->input.set_bits(0, batch.a(i));
    pair->input.set_bits(1, batch.b(i));
    const auto ask = [&](const Kernel& kernel, const PairOutputs& outputs, const char* what) -> std::optional<Witness> {
      PairResult got{};
      Outputs alone{Tensor(type, 1)};
      copy(copy_to_host, &got.value, outputs.values + i, sizeof got.value);
      alone[0].set_bits(0, got.value);
      if (kernel.has_argmax) {
        copy(copy_to_host, &got.argmax, outputs.argmax + i, sizeof got.argmax);
        const std::array cells{-1, batch.cell(i, 0), batch.cell(i, 1)};
        alone.emplace_back(I64::type, 1).set_bits(0, std::ranges::find(cells, got.argmax) - cells.begin() - 1);
      }
      const Window window{.rows = {0, 1}, .columns = {0, 2}};
      const Pooled best = exact_maximum(*pair, kernel.model.contract, window, 0);
      if (ForwardJudge(pair, kernel.model, 1).mark(alone, 0, window, best) == Mark::right) return std::nullopt;
      const int argmax = best.argmax < 0 ? -1 : batch.cell(i, static_cast<int>(best.argmax));
      return witness(batch, i, got, {static_cast<std::uint16_t>(best.bits), argmax}, what);
    };
    const std::optional<Witness> first =
        ask(sweep_->before, batch.before, sweep_->after ? "before the change" : "window");
    return first || !sweep_->after ? first : ask(*sweep_->after, batch.after, "after the change");
  }

  const PairSweep* sweep_;
  const std::vector<std::uint32_t>* starts_;
  const RunContext* context_;
  std::uint32_t count_;
  bool on_device_;
  bool is_clean_ = false;
  std::uint32_t first_ = 0;
  DeviceBuffer device_;
  std::optional<GuardedBuffer> host_;
};

}  // namespace

void run_pair_sweep(const PairSweep& sweep, const RunContext& context, Result& result) {
  const RunOptions& options = context.options;
  const bool all = sweep.visits_all(options);
  const bool on_device = sweep.before.target == Target::cuda;
  const std::uint32_t device_batch = sweep.is_users ? 1 << 23 : 1 << 24;
  const std::uint32_t batch = on_device && all ? device_batch : row;
  const std::vector<std::uint32_t> starts = batch_starts(all, sweep.before.type.format, batch, options.seed);
  run_cases({.domain = {.name = all ? "all pairs" : "pairs with 24 first cells", .seed = all ? 0 : options.seed},
             .coverage = all ? Coverage::exhaustive : Coverage::boundary,
             .size = starts.size(),
             .region_size = all_pairs / max_regions,
             .regions = max_regions,
             .concurrency = on_device ? 1 : options.threads,
             .make_runner = [&] { return std::make_unique<PairRunner>(sweep, starts, batch, context); }},
            context, result);
}

}  // namespace halfcheck::verify::roi_pool
