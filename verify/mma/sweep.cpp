#include "verify/mma/sweep.hpp"

#include <bit>
#include <stdexcept>

#include <fmt/format.h>

#include "verify/mma/diagnosis.hpp"
#include "verify/mma/oracle.hpp"
#include "verify/system/parallel.hpp"
#include "verify/tensor/driver.hpp"

namespace halfcheck::verify::mma {
namespace {

constexpr std::uint64_t tiles_at_full = (std::uint64_t{1} << 32) / Tile::size;
/// The most whose results the host holds at once. It is also all of `quick`.
constexpr std::uint32_t tiles_on_host = 512;
constexpr std::uint64_t resampled = 16;

struct Sweep {
  Instruction instruction;
  Architecture architecture;
  const Subject* subject;
  const RunContext* context;
  Batch first;
};

class Runner : public CaseRunner {
 public:
  explicit Runner(const Sweep& sweep) : sweep_(sweep), batch_(sweep.first) {}

  CaseTally run(std::size_t number) override {
    batch_.first_tile = number * batch_.tiles;
    tally_ = judge(batch_);
    if (tally_.cases != std::uint64_t{batch_.tiles} * Tile::size)
      throw std::logic_error("some dot products were not judged");
    if (tally_.mismatches == 0) resample(draw(sweep_.context->options.seed, number));
    return {batch_.first_tile * Tile::size,
            {.cases = tally_.cases,
             .mismatches = tally_.mismatches,
             .not_finite = tally_.not_finite,
             .digest = tally_.digest}};
  }

  bool plant_canary() override {
    if (tally_.mismatches != 0) return false;
    Batch planted = tile(batch_.first_tile);
    planted.canary = planted.first_tile * Tile::size + draw(~sweep_.context->options.seed, 0) % Tile::size;
    if (judge(planted).first_wrong != planted.canary)
      throw std::logic_error("the canary planted among the dot products went unseen");
    return true;
  }

  /// Those of the first tile that has any.
  std::vector<Witness> witnesses() override {
    std::vector<Witness> found;
    for (const auto& [index, seen] : sample(tile(tally_.first_wrong / Tile::size), max_witnesses, 0)) {
      if (is_right(seen)) throw std::logic_error("halfcheck's own fault: the oracle accepts a rejected dot product");
      found.push_back(witness_of(sweep_.instruction, index, seen, oracle(seen.operands)));
    }
    if (found.empty()) throw std::runtime_error("a wrong dot product was right when it was computed again");
    return found;
  }

  /// Sums have a say in any suite, since most models agree on single products.
  std::string diagnosis() override {
    std::vector<Observed> kept;
    const auto keep = [&](const Batch& batch, std::size_t each) {
      for (const auto& [index, seen] : sample(batch, each, each)) kept.push_back(seen);
    };
    keep(tile(tally_.first_wrong / Tile::size), fewest_for_a_cause);
    keep({{Suite::sums, sweep_.context->options.seed}, batch_.model, 0, tiles_on_host}, 2);
    if (std::ranges::count_if(kept, [&](const Observed& seen) { return !is_right(seen); }) <
        std::ptrdiff_t{fewest_for_a_cause})
      return "";
    return model_that_fits(sweep_.instruction, sweep_.architecture.model, kept);
  }

 private:
  Batch tile(std::uint64_t number) const { return {batch_.cases, batch_.model, number}; }

  std::uint64_t oracle(const DotProduct& operands) const {
    return result_of(sweep_.instruction, sweep_.architecture.model, operands);
  }
  bool is_right(const Observed& seen) const { return is_same(sweep_.instruction, seen.result, oracle(seen.operands)); }

  std::vector<std::uint32_t> results_of(const Batch& batch) const {
    std::vector<std::uint32_t> results(std::size_t{batch.tiles} * Tile::size);
    (*sweep_.subject)(batch, results);
    return results;
  }

  Tally judge(const Batch& batch) const {
    if (!sweep_.context->options.host_reference) return (*sweep_.subject)(batch, {});
    Tally tally;
    Batch part = batch;
    part.tiles = std::min(batch.tiles, tiles_on_host);
    for (; part.first_tile < batch.first_tile + batch.tiles; part.first_tile += part.tiles) {
      const auto got = results_of(part);
      const auto want = expected_results(sweep_.instruction, part, sweep_.context->options.threads);
      for (std::size_t i = 0; i < got.size(); ++i)
        part.judge(sweep_.instruction, part.first_tile * Tile::size + i, got[i], want[i], tally);
    }
    return tally;
  }

  /// The first wrong results of each tile, and the first right ones, by the fast reference.
  std::vector<std::pair<std::uint64_t, Observed>> sample(const Batch& batch, std::size_t wrong,
                                                         std::size_t right) const {
    const auto got = results_of(batch);
    const auto want = expected_results(sweep_.instruction, batch, sweep_.context->options.threads);
    std::vector<std::pair<std::uint64_t, Observed>> found;
    std::array<std::size_t, 2> left{};
    for (std::size_t i = 0; i < got.size(); ++i) {
      if (i % Tile::size == 0) left = {wrong, right};
      std::size_t& of_its_kind = left.at(is_same(sweep_.instruction, got[i], want[i]) ? 1 : 0);
      if (of_its_kind == 0) continue;
      --of_its_kind;
      const std::uint64_t index = batch.first_tile * Tile::size + i;
      found.emplace_back(index, Observed{operands_of(sweep_.instruction, batch, index), got[i]});
    }
    return found;
  }

  void resample(std::uint64_t seed) const {
    const Batch chosen = tile(batch_.first_tile + seed % batch_.tiles);
    const auto got = results_of(chosen);
    for (std::uint64_t n = 0; n < resampled; ++n) {
      const std::uint64_t i = draw(seed, n) % Tile::size;
      if (!is_right({operands_of(sweep_.instruction, chosen, chosen.first_tile * Tile::size + i), got[i]}))
        throw std::logic_error("halfcheck's own fault: the oracle rejects a passed dot product");
    }
  }

  Sweep sweep_;
  Batch batch_;
  Tally tally_;
};

/// At `deep`, 16-bit pairs come at every position, and all of tf32's come once. fp8's always come at every position.
std::uint64_t tiles_at(Level level, const Instruction& instruction, Suite suite) {
  if (suite == Suite::pairs && instruction.operand.is_small_float()) return tiles_on_host;
  if (level != Level::deep) return level == Level::quick ? tiles_on_host : tiles_at_full;
  return std::max(16 * tiles_at_full, suite == Suite::pairs ? Tile::for_every_pair(instruction) : 0);
}

}  // namespace

std::vector<std::uint32_t> expected_results(const Instruction& instruction, const Batch& batch, int threads) {
  std::vector<std::uint32_t> results(std::size_t{batch.tiles} * Tile::size);
  parallel_for(threads, batch.tiles, [&](std::uint64_t number) {
    const Tile tile(instruction, batch.cases, batch.first_tile + number);
    std::vector<Factors<>> a(Tile::rows);
    std::vector<Factors<>> b(Tile::columns);
    for (std::uint32_t i = 0; i < Tile::rows; ++i)
      a[i] = factors_of<most_products>(instruction, [&](std::uint32_t k) { return tile.a(i, k); });
    for (std::uint32_t j = 0; j < Tile::columns; ++j)
      b[j] = factors_of<most_products>(instruction, [&](std::uint32_t k) { return tile.b(j, k); });
    for (std::uint32_t element = 0; element < Tile::size; ++element) {
      const Factors<>& row = a[element / Tile::columns];
      const Factors<>& column = b[element % Tile::columns];
      const std::uint32_t c = tile.c(element, row, column);
      results[number * Tile::size + element] = expected(instruction, batch.model, row, column, c);
    }
  });
  return results;
}

DotProduct operands_of(const Instruction& instruction, const Batch& batch, std::uint64_t index) {
  const Tile tile(instruction, batch.cases, index / Tile::size);
  const auto element = static_cast<std::uint32_t>(index % Tile::size);
  const std::uint32_t row = element / Tile::columns;
  const std::uint32_t column = element % Tile::columns;
  DotProduct operands;
  for (std::uint32_t k = 0; k < instruction.depth(); ++k) {
    operands.a.at(k) = tile.a(row, k);
    operands.b.at(k) = tile.b(column, k);
  }
  const auto decoded = [&](const auto& all) {
    return factors_of<most_products>(instruction, [&](std::uint32_t k) { return all.at(k); });
  };
  operands.c = tile.c(element, decoded(operands.a), decoded(operands.b));
  return operands;
}

void run_sweep(const Instruction& instruction, const Architecture& architecture, Suite suite, const Subject& subject,
               const RunContext& context, Result& result) {
  const std::uint64_t tiles = tiles_at(result.level, instruction, suite);
  const std::uint64_t per_batch = std::min(tiles, tiles_at_full) / max_regions;
  const std::uint64_t rounds = suite == Suite::pairs ? tiles / Tile::for_every_pair(instruction) : 0;
  const Cases cases{suite, suite == Suite::sums ? context.options.seed : 0};
  std::string name = fmt::format("2^{} {}", std::countr_zero(tiles * Tile::size),
                                 suite == Suite::sums ? "seeded sums" : "pairs of patterns, each as one product");
  if (rounds != 0)
    name = fmt::format("every pair of patterns as one product, at {} position", rounds == 1 ? "one" : "every");
  describe(architecture, result);
  const Sweep sweep{instruction,
                    architecture,
                    &subject,
                    &context,
                    {cases, Parameters(architecture.model), 0, static_cast<std::uint32_t>(per_batch)}};
  run_cases({.domain = {.name = name, .seed = cases.seed},
             .coverage = rounds != 0 ? Coverage::every_pattern : Coverage::sampled,
             .size = tiles / per_batch,
             .region_size = tiles * Tile::size / max_regions,
             .regions = max_regions,
             .make_runner = [&] { return std::make_unique<Runner>(sweep); }},
            context, result);
  if (!result.witnesses.empty())
    result.notes.push_back("step by step: " + explain_command(instruction, architecture, result.witnesses.front()));
}

}  // namespace halfcheck::verify::mma
