#include "verify/operations/roi_pool/checks.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include <fmt/format.h>

#include "verify/operations/roi_pool/suites.hpp"
#include "verify/operations/shape_check.hpp"
#include "verify/tensor/launch.hpp"
#include "verify/tensor/suite.hpp"

namespace halfcheck::verify::roi_pool {
namespace {

Check blank_check(const Kernel& kernel, std::string_view name, std::string contract) {
  Check check = operation().blank_check(kernel.target, name, std::move(contract));
  check.unavailable = kernel.unavailable;
  check.cost = [](const RunOptions& options) { return 0.02 + 0.2 / options.threads; };
  return check;
}

Cases cases_of(Suite suite, Type type, Level level, std::uint64_t seed) {
  if (suite == Suite::boxes) return box_cases(type);
  if (suite == Suite::scales) return scale_cases(type);
  if (suite == Suite::sizes) return size_cases(type, level, seed);
  Cases cases = pattern_cases(type);
  cases.domain = {.name = cases.domain.name + ", and layouts", .seed = seed};
  std::ranges::move(layout_cases(type, seed).makers, std::back_inserter(cases.makers));
  return cases;
}

}  // namespace

Check forward_check(const Kernel& kernel, std::string_view name, Suite suite) {
  Check check = blank_check(kernel, name, describe(kernel.model));
  check.run = [kernel, suite](RunContext& context, Result& result) {
    const Cases cases = cases_of(suite, kernel.type, result.level, context.options.seed);
    OutsideReads outside_reads;
    run_suite(forward_suite(kernel, cases, context, suite == Suite::sizes ? &outside_reads : nullptr), kernel.target,
              context, result);
    result.notes = outside_reads.notes();
  };
  return check;
}

Check backward_check(const Kernel& kernel, std::string_view name) {
  Check check = blank_check(kernel, name, gradient_contract);
  check.run = [kernel](RunContext& context, Result& result) {
    const std::uint64_t seed = context.options.seed;
    const DomainId domain{.name = "every pattern as a gradient, collisions, and layouts", .seed = seed};
    run_backward_suite(kernel, gradient_cases(kernel.type, seed), domain, context, result);
  };
  return check;
}

Check pair_check(const PairSweep& sweep, std::string_view name, const std::string& outcome) {
  Check check = blank_check(sweep.before, name, sweep.after ? outcome : describe(sweep.before.model));
  check.run = [sweep, outcome](RunContext& context, Result& result) {
    try {
      run_pair_sweep(sweep, context, result);
    } catch (const Refusal& refusal) {
      if (result.mismatches != 0) throw;
      result.status = Status::skipped;
      result.reason = fmt::format("it refuses the shape, with {}", refusal.what());
    }
    if (!sweep.after || result.status != Status::pass) return;
    result.notes.push_back(fmt::format("{}; of {} pairs, the value changes on {} and the argmax on {}", outcome,
                                       result.cases, result.classes.at(0).cases, result.classes.at(1).cases));
  };
  check.cost = [sweep](const RunOptions& options) {
    if (sweep.before.target == Target::cuda && !options.host_reference) return 0.1;
    return (sweep.visits_all(options) ? 120.0 : 0.05) / options.threads;
  };
  check.can_compare = false;
  check.fills_device = [target = sweep.before.target](const RunOptions& options) {
    return target == Target::cuda && !options.host_reference;
  };
  return check;
}

Check shape_check_of(const Kernel& kernel, const std::string& name, bool is_backward, const Shapes& given) {
  return shape_check({&operation(), kernel.target, name + (is_backward ? "/backward" : ""),
                      is_backward ? gradient_contract : describe(kernel.model), is_backward, kernel.views,
                      std::bind_front(case_at, kernel, is_backward),
                      [](const Extents& shape) { return (palettes - 1) / shape[1] + 1; }},
                     given);
}

std::vector<Check> checks_of(Kernel kernel, const std::string& name, const Settings& settings) {
  if (!settings.takes_views()) kernel.views = Views::none;
  const Shapes given = given_shapes(operation(), settings);
  std::vector<Check> checks;
  if (kernel.forward && given.empty()) {
    checks = {forward_check(kernel, name, Suite::values), forward_check(kernel, name + "/boxes", Suite::boxes),
              forward_check(kernel, name + "/scales", Suite::scales),
              forward_check(kernel, name + "/sizes", Suite::sizes)};
    checks.front().lawful = kernel;
  }
  if (kernel.backward && given.empty()) checks.push_back(backward_check(kernel, name + "/backward"));
  if (kernel.forward) checks.push_back(shape_check_of(kernel, name, false, given));
  if (kernel.backward) checks.push_back(shape_check_of(kernel, name, true, given));
  if (kernel.forward && given.empty() && kernel.type.bits == 16 &&
      kernel.output_type.value_or(kernel.type) == kernel.type) {
    checks.push_back(pair_check({.before = kernel, .is_users = true}, name + "/pairs"));
    checks.push_back(pair_check({.before = kernel, .stacked = true, .is_users = true}, name + "/stacked-pairs"));
  }
  return checks;
}

}  // namespace halfcheck::verify::roi_pool
