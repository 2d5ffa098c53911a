// The ROI-pool rows of the catalogue.
#include "verify/operations/roi_pool/checks.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include <fmt/format.h>

#include "verify/operations/roi_pool/pair_sweep.hpp"
#include "verify/operations/roi_pool/suites.hpp"
#include "verify/tensor/driver.hpp"

namespace halfcheck::verify::roi_pool {
namespace {

using MakeCases = Cases (*)(Type, Level, std::uint64_t seed);

Cases values(Type type, Level /*level*/, std::uint64_t seed) {
  Cases cases = pattern_cases(type);
  cases.domain = {.name = cases.domain.name + ", and layouts", .seed = seed};
  std::ranges::move(layout_cases(type, seed).makers, std::back_inserter(cases.makers));
  return cases;
}
Cases boxes(Type type, Level /*level*/, std::uint64_t /*seed*/) { return box_cases(type); }
Cases scales(Type type, Level /*level*/, std::uint64_t /*seed*/) { return scale_cases(type); }

Check blank_check(const Kernel& kernel, std::string_view name, std::string contract) {
  return {.id = fmt::format("roi_pool/{}/{}", name_of(kernel.target), name),
          .family = family,
          .target = kernel.target,
          .unavailable = kernel.unavailable,
          .describe =
              [contract = std::move(contract)](Result& result) {
                result.contract = contract;
                result.contract_source = contract_source;
              },
          .cost = [](const RunOptions& options) { return 0.02 + 0.2 / options.threads; }};
}

Check forward_check(const Kernel& kernel, std::string_view name, MakeCases make) {
  Check check = blank_check(kernel, name, describe(kernel.model));
  check.run = [kernel, make](RunContext& context, Result& result) {
    const Cases cases = make(kernel.type, result.level, context.options.seed);
    Strays strays;
    run_suite(forward_suite(kernel, cases, make == size_cases ? &strays : nullptr), kernel.target, context, result);
    result.notes = strays.notes();
  };
  return check;
}

Check backward_check(const Kernel& kernel, std::string_view name) {
  Check check = blank_check(kernel, name, gradient_contract);
  check.run = [kernel](RunContext& context, Result& result) {
    const std::uint64_t seed = context.options.seed;
    const DomainId domain{.name = "every pattern as a gradient, collisions, and layouts", .seed = seed};
    run_suite(backward_suite(kernel, gradient_cases(kernel.type, seed), domain), kernel.target, context, result);
  };
  return check;
}

/// For a claim, `outcome` is what it states, and the counts are its evidence.
Check pair_check(const PairSweep& sweep, std::string_view name, const std::string& outcome = "") {
  Check check = blank_check(sweep.before, name, sweep.after ? outcome : describe(sweep.before.model));
  check.run = [sweep, outcome](RunContext& context, Result& result) {
    const PairTally tally = run_pair_sweep(sweep, context, result);
    if (!sweep.after) return;
    result.classes = {{"value changes", tally.value_changes}, {"argmax changes", tally.argmax_changes}};
    if (result.status != Status::pass) return;
    result.notes.push_back(fmt::format("{}; of {} pairs, the value changes on {} and the argmax on {}", outcome,
                                       tally.cases, tally.value_changes, tally.argmax_changes));
  };
  check.cost = [target = sweep.before.target](const RunOptions& options) {
    if (target == Target::cuda && !options.host_reference) return 0.1;
    return (options.level_for(target) == Level::quick ? 0.05 : 120.0) / options.threads;
  };
  check.fills_device = [target = sweep.before.target](const RunOptions& options) {
    return target == Target::cuda && !options.host_reference;
  };
  return check;
}

void add_checks_on(Target target, std::vector<Check>& checks) {
  const Kernel half = library_kernel(target, F16::type);
  const Kernel single = library_kernel(target, F32::type);
  const Kernel wide = library_kernel(target, F64::type);
  const Kernel preset_half = library_kernel(target, F16::type, torchvision_roi_pool<HalfBits>);
  const Kernel preset_single = library_kernel(target, F32::type, torchvision_roi_pool<float>);
  const Kernel propagating = library_kernel(target, F16::type, {.nan = RoiNan::propagate});
  const Kernel from_lowest = library_kernel(target, F16::type, {.no_winner = RoiNoWinner::lowest});

  checks.push_back(forward_check(half, "halfcheck", values));
  checks.push_back(forward_check(single, "halfcheck/f32", values));
  checks.push_back(forward_check(wide, "halfcheck/f64", values));
  checks.push_back(forward_check(propagating, "halfcheck/propagate", values));
  checks.push_back(forward_check(preset_half, "halfcheck/torchvision", values));
  checks.push_back(forward_check(preset_single, "halfcheck/torchvision-f32", values));
  for (const auto& [kernel, prefix] :
       {std::pair{&half, ""}, {&preset_half, "torchvision-"}, {&preset_single, "torchvision-f32-"}}) {
    checks.push_back(forward_check(*kernel, fmt::format("halfcheck/{}boxes", prefix), boxes));
    // Each scale is a launch of its own, so on a device this sweep takes longer than one of 2^32 pairs.
    if (target == Target::cpu || kernel == &half) {
      checks.push_back(forward_check(*kernel, fmt::format("halfcheck/{}scales", prefix), scales));
    }
    checks.push_back(forward_check(*kernel, fmt::format("halfcheck/{}sizes", prefix), size_cases));
  }
  checks.push_back(backward_check(half, "halfcheck/backward"));
  checks.push_back(backward_check(single, "halfcheck/backward-f32"));
  checks.push_back(backward_check(wide, "halfcheck/backward-f64"));

  checks.push_back(pair_check({.before = half}, "halfcheck/pairs"));
  checks.push_back(pair_check({.before = half, .stacked = true}, "halfcheck/stacked-pairs"));
  checks.push_back(pair_check({.before = native_half_kernel(target), .after = half}, "claim/accumulation-type",
                              "comparing in float instead of half changes nothing"));
  checks.push_back(pair_check({.before = half, .after = from_lowest, .changes_up_to_lowest = true}, "claim/lowest",
                              "starting from lowest() changes just the windows with no cell above -65504: those of "
                              "only NaN and -inf give -65504 for -inf, and the others lose their argmax"));
}

}  // namespace

std::vector<Check> checks_of(const Kernel& kernel, const std::string& name) {
  std::vector<Check> checks;
  if (kernel.forward) {
    checks = {forward_check(kernel, name, values), forward_check(kernel, name + "/boxes", boxes),
              forward_check(kernel, name + "/scales", scales), forward_check(kernel, name + "/sizes", size_cases)};
  }
  if (kernel.backward) checks.push_back(backward_check(kernel, name + "/backward"));
  return checks;
}

void add_checks(std::vector<Check>& checks) {
  for (const Target target : {Target::cpu, Target::cuda}) add_checks_on(target, checks);
}

}  // namespace halfcheck::verify::roi_pool
