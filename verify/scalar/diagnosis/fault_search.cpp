// Models are ranked on the cases seen so far, and the best is put to a sweep, whose witnesses are then seen too.
#include "verify/scalar/diagnosis/fault_search.hpp"

#include <algorithm>
#include <utility>
#include <vector>
#include "verify/scalar/domain/levels.hpp"

namespace halfcheck::verify {
namespace {

class Search {
 public:
  Search(const Sweep& what, const RunContext& context)
      : subject_(&what.subject),
        context_(&context),
        models_(fault_models(what.operation, what.rules)),
        misses_(models_.size()) {}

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
      const auto leader = static_cast<std::size_t>(std::ranges::min_element(misses_) - misses_.begin());
      if (std::ranges::count(tried, leader) != 0) break;
      tried.push_back(leader);
      Fit fit = fit_of(models_[leader], domain, range);
      if (fit.tally.cases != range.size()) break;
      if (fit.unexplained() < best.unexplained()) best = std::move(fit);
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
  void learn(Packed input, std::uint64_t got) {
    const Type type = contract().operation->signature.result;
    const bool is_lost_nan =
        type.is_floating() && type.format.is_nan(contract().expect(input).bits) && !type.format.is_nan(got);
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
