#include "verify/operations/roi_pool/pair_sweep.hpp"

#include <array>
#include <cstring>
#include <set>
#include <stdexcept>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "verify/operations/roi_pool/pair_batch.hpp"
#include "verify/operations/roi_pool/reference/oracle.hpp"
#include "verify/run/indexing.hpp"
#include "verify/system/host_mode.hpp"
#include "verify/system/parallel.hpp"
#include "verify/tensor/driver.hpp"

namespace halfcheck::verify::roi_pool {
namespace {

constexpr std::uint32_t row = 1 << 16;
constexpr std::uint32_t device_batch = 1 << 24;
constexpr std::uint64_t all_pairs = std::uint64_t{1} << 32;
constexpr std::size_t batches_resampled = 32;

std::vector<std::uint32_t> batch_starts(Level level, std::uint32_t batch, std::uint64_t seed) {
  std::vector<std::uint32_t> starts;
  if (level != Level::quick) {
    for (std::uint64_t first = 0; first < all_pairs; first += batch)
      starts.push_back(static_cast<std::uint32_t>(first));
    return starts;
  }
  std::set<std::uint32_t> firsts;
  for (const std::uint32_t magnitude :
       {0x0000, 0x0001, 0x03ff, 0x0400, 0x3c00, 0x7bfe, 0x7bff, 0x7c00, 0x7c01, 0x7e00}) {
    firsts.insert({magnitude, magnitude | 0x8000});
  }
  for (Draws draws(seed); firsts.size() < 24;) firsts.insert(static_cast<std::uint32_t>(draws.below(row)));
  for (const std::uint32_t a : firsts) starts.push_back(a * row);
  return starts;
}

std::uint16_t start_of(const Kernel& kernel) {
  if (kernel.type != F16::type || kernel.model.contract.nan != RoiNan::ignore) {
    throw std::logic_error("the sweep of pairs is for half kernels that ignore NaN");
  }
  return kernel.model.contract.no_winner == RoiNoWinner::lowest ? 0xfbff : 0xfc00;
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
    if (on_device_) {
      use_device(context.device);
      device_ = DeviceBuffer(bytes());
    } else {
      host_.resize(bytes());
    }
  }

  CaseTally run(std::size_t number) override {
    first_ = starts_->at(number);
    const PairBatch batch = batch_in(memory());
    if (on_device_) {
      fill_on_device(batch);
    } else {
      for (std::uint32_t i = 0; i < count_; ++i) batch.fill(i);
    }
    const RoiPoolShape shape = shape_of(count_ / pairs_per_plane);
    if (!std::exchange(has_box_, true)) {
      const std::array<float, 5> box{0, 0, 0, static_cast<float>(shape.width - 1),
                                     static_cast<float>(shape.height - 1)};
      copy(copy_to_device, memory() + box_offset, box.data(), sizeof box);
    }
    const auto launch = [&](const Kernel& kernel, const PairOutputs& outputs) {
      const HostModeScope mode;
      kernel.forward({shape, 1, F32::type, memory() + box_offset, batch.input, outputs.values, outputs.argmax});
    };
    launch(sweep_->before, batch.before);
    if (sweep_->after) launch(*sweep_->after, batch.after);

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
    const auto wrong = static_cast<std::uint16_t>(right ^ 1);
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
  std::byte* memory() { return on_device_ ? device_.data() : host_.data(); }

  RoiPoolShape shape_of(std::uint32_t planes) const {
    const int stretch = sweep_->stacked ? 2 : 1;
    return {1, static_cast<int>(planes), pair_side * stretch, pair_side * 2 / stretch, 1, pair_side, pair_side};
  }

  /// A block of memory holds a tally, the box, the input, and the argmax and values of each kernel.
  PairBatch batch_in(std::byte* block) const {
    const auto at = [&](std::size_t bytes_per_pair) { return block + input_offset + bytes_per_pair * count_; };
    const auto outputs = [&](std::size_t from, const Kernel& kernel) {
      return PairOutputs{reinterpret_cast<std::uint16_t*>(at(from + 4)), reinterpret_cast<std::int32_t*>(at(from)),
                         start_of(kernel)};
    };
    return {.first = first_,
            .count = count_,
            .stacked = sweep_->stacked,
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
    host_.resize(bytes());
    if (on_device_) copy_to_host(host_.data(), device_.data(), bytes());
    return batch_in(host_.data());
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
    if (on_device_) finish_device_work();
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

  static Witness witness(const PairBatch& batch, std::uint32_t i, PairResult got, PairResult want, const char* what) {
    return {.index = batch.first + i,
            .inputs = {show(F16::type, batch.a(i)), show(F16::type, batch.b(i))},
            .got = show(F16::type, got.value),
            .want = show(F16::type, want.value),
            .place = fmt::format("{}, cells {} and {}; argmax {}, want {}", what, batch.cell(i, 0), batch.cell(i, 1),
                                 got.argmax, want.argmax)};
  }

  /// The witness, if the oracle rejects either kernel's output for pair `i`.
  std::optional<Witness> ask_oracle(const PairBatch& batch, std::uint32_t i) const {
    const Problem problem = [&] {
      Problem pair{.shape = {1, 1, 1, 2}, .input = Tensor(F16::type, 2)};
      store_bits(F16::type, pair.input.data(), 0, batch.a(i));
      store_bits(F16::type, pair.input.data(), 1, batch.b(i));
      return pair;
    }();
    const auto ask = [&](const Kernel& kernel, const PairOutputs& outputs, const char* what) -> std::optional<Witness> {
      const Pooled best = exact_maximum(problem, kernel.model.contract, {.rows = {0, 1}, .columns = {0, 2}}, 0);
      const PairResult want{static_cast<std::uint16_t>(best.bits),
                            best.argmax < 0 ? -1 : batch.cell(i, static_cast<int>(best.argmax))};
      PairResult got{};
      copy(copy_to_host, &got.value, outputs.values + i, sizeof got.value);
      copy(copy_to_host, &got.argmax, outputs.argmax + i, sizeof got.argmax);
      if (got.value == want.value && got.argmax == want.argmax) return std::nullopt;
      return witness(batch, i, got, want, what);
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
  bool has_box_ = false;
  bool is_clean_ = false;
  std::uint32_t first_ = 0;
  DeviceBuffer device_;
  std::vector<std::byte> host_;
};

}  // namespace

void run_pair_sweep(const PairSweep& sweep, const RunContext& context, Result& result) {
  const RunOptions& options = context.options;
  const Level level = options.level_for(sweep.before.target);
  const bool all = level != Level::quick;
  const bool on_device = sweep.before.target == Target::cuda;
  const std::uint32_t batch = on_device && all ? device_batch : row;
  const std::vector<std::uint32_t> starts = batch_starts(level, batch, options.seed);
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
