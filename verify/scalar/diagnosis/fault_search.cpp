// Models are ranked on the cases seen so far, and the best is put to a sweep, whose witnesses are then seen too.
#include "verify/scalar/diagnosis/fault_search.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>
#include <vector>

#include "verify/scalar/domain/levels.hpp"

namespace halfcheck::verify {
namespace {

struct Case {
  Packed input = 0;
  std::uint64_t got = 0;
};

/// The overflows whose outcome sets in where they do, give or take an operand. Other faults give zeros and NaNs too,
/// but from elsewhere on. `seen` gets the results that show it.
std::vector<Overflow> likely_overflows(const Sweep& what, const RunContext& context, std::vector<Case>& seen) {
  const Type type = what.operation.signature.result;
  std::vector<Overflow> likely;
  for (const Overflow& overflow : overflows_of(what.operation)) {
    const auto has_outcome = [&](Packed input) {
      seen.push_back({input, run_alone(what.operation, what.subject, input, context)});
      const std::uint64_t outcome = overflow.result(type.format, what.operation.expect(input, what.rules).bits);
      return judge(type, {}, seen.back().got, {.bits = outcome}).same;
    };
    const auto is_allowed = [&](Packed input) { return what.domain.range().holds(to_double(type, input)); };
    const auto sets_in = [&](Packed onset) {
      return is_allowed(onset - 2) && is_allowed(onset + 1) && has_outcome(onset + 1) && !has_outcome(onset - 2);
    };
    if (std::ranges::any_of(overflow.onsets(type.format), sets_in)) likely.push_back(overflow);
  }
  return likely;
}

class Search {
 public:
  Search(const Sweep& what, const RunContext& context) : subject_(&what.subject), context_(&context) {
    std::vector<Case> probes;
    models_ = fault_models(what.operation, what.rules, likely_overflows(what, context, probes));
    misses_.resize(models_.size());
    for (const Case& probe : probes) learn(probe.input, probe.got);
  }

  const FaultModel& contract() const { return models_.front(); }

  void learn(const Domain& domain, const Tally& tally) {
    for (const auto* seen : {&tally.witnesses, &tally.resampled}) {
      for (const Observation& observation : *seen) learn(domain.at(observation.index), observation.got);
    }
  }

  /// Improves on `best` with at most `sweeps` sweeps.
  Fit improve(Fit best, const Domain& domain, Range range, int sweeps) {
    std::vector<std::size_t> tried{0};
    for (; sweeps > 0 && best.unexplained() != 0; --sweeps) {
      const std::size_t leader = likeliest();
      if (std::ranges::count(tried, leader) != 0) break;
      tried.push_back(leader);
      const auto explains = [&](Observation seen) { return models_[leader].accepts(domain.at(seen.index), seen.got); };
      const bool knows_all = best.tally.mismatches == best.tally.witnesses.size() && best.lost_nans() == 0;
      if (knows_all && std::ranges::none_of(best.tally.witnesses, explains)) break;
      Fit fit = fit_of(models_[leader], domain, range);
      if (fit.tally.cases != range.size()) break;
      if (fit.unexplained() < best.unexplained() && is_borne_out(leader)) best = std::move(fit);
    }
    return best;
  }

  Fit fit_of(const FaultModel& model, const Domain& domain, Range range) {
    // Without quirks it is the operation itself, for which a GPU has a judge.
    const Operation quirky = model.with_quirks();
    const Operation& operation = model.quirks == Quirks{} ? *model.operation : quirky;
    Fit fit{model, sweep({operation, model.rules, domain, *subject_}, range, *context_)};
    learn(domain, fit.tally);
    return fit;
  }

 private:
  std::size_t likeliest() const {
    std::vector<std::size_t> order(models_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::size_t i) { return misses_[i]; });
    return *std::ranges::find_if(order, [&](std::size_t i) { return is_borne_out(i); });
  }

  /// Whether the subject gives the very bits that each departure predicts, nearly wherever it makes a difference.
  /// Fewer mismatches alone prove nothing: truncation has none where a clamped function fails to overflow. Beside
  /// others it must also remove half of those that they leave, since among many inexact results a few fit anything.
  bool is_borne_out(std::size_t candidate) const {
    const FaultModel& model = models_[candidate];
    if (model.is_another_operation) return true;
    const Type type = model.operation->signature.result;
    const auto is_same = [&](std::uint64_t bits, const Expectation& want) { return judge(type, {}, bits, want).same; };
    return std::ranges::all_of(model.departures, [&](const std::string& departure) {
      std::vector<std::string> others = model.departures;
      std::erase(others, departure);
      const auto without = std::ranges::find(models_, others, &FaultModel::departures);
      const bool is_overflow = without->quirks.overflow != model.quirks.overflow;
      if (!others.empty() && !is_overflow && 2 * misses_[candidate] > misses_[without - models_.begin()]) return false;
      constexpr int cost_of_a_miss = 8;
      int credit = 0;
      for (const auto& [input, got] : seen_) {
        const Expectation want = model.expect(input);
        if (!is_same(without->expect(input).bits, want)) credit += is_same(got, want) ? 1 : -cost_of_a_miss;
      }
      return credit >= 0;
    });
  }

  void learn(Packed input, std::uint64_t got) {
    if (!seen_.emplace(input, got).second) return;
    const Type type = contract().operation->signature.result;
    const bool is_lost_nan = is_of_no_number(type, contract().expect(input)) && !type.format.is_nan(got);
    for (std::size_t i = 0; i < models_.size(); ++i) {
      // Only another operation or rule can account for a lost NaN. That speaks for it, but not against the rest.
      if (models_[i].accepts(input, got)) continue;
      misses_[i] += is_lost_nan ? 1 : 1 << 16;
    }
  }

  const Subject* subject_;
  const RunContext* context_;
  std::vector<FaultModel> models_;
  std::vector<std::uint64_t> misses_;
  std::map<Packed, std::uint64_t> seen_;
};

}  // namespace

Fit best_fit(const Sweep& what, Range range, const Tally& tally, const RunContext& context) {
  constexpr int cheap_sweeps = 8;
  constexpr int dear_sweeps = 2;
  Search search(what, context);
  Fit contract{search.contract(), tally};
  search.learn(what.domain, tally);
  const bool is_large = range.size() > 1U << 24;
  if (is_large && contract.unexplained() != 0) {
    const Domain small =
        domain_for(what.operation.signature, Level::quick, context.options.seed, context.options.threads)
            .only(what.domain.range());
    const Range all{0, small.size()};
    if (all.size() != 0) search.improve(search.fit_of(search.contract(), small, all), small, all, cheap_sweeps);
  }
  return search.improve(std::move(contract), what.domain, range, is_large ? dear_sweeps : cheap_sweeps);
}

}  // namespace halfcheck::verify
