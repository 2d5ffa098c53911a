#include <halfcheck/sweep.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <stdexcept>

#include "verify/api/run.hpp"
#include "verify/api/translation.hpp"
#include "verify/operations/roi_pool/checks.hpp"
#include "verify/scalar/check/equivalence.hpp"
#include "verify/subjects/abi.hpp"

namespace halfcheck {
namespace {

namespace api = verify::api;
using verify::Check;

Report run(const std::vector<Check>& checks, verify::RunContext context) {
  return Report(std::make_shared<const verify::Report>(audit(checks, context)));
}

Report run(const std::vector<Check>& checks, const Options& options) {
  return run(checks, api::context_for(options, checks.front().target == Target::cuda));
}

Options with_default_level(const verify::Operation& operation, Options options) {
  const bool is_own = verify::find_operation(operation.name) != &operation;
  if (!options.level && is_own && operation.signature.arity == 2) options.level = Level::quick;
  return options;
}

}  // namespace

halfcheck::Report verify::api::run_kernel(const std::function<std::vector<Check>(const verify::Settings&)>& make_checks,
                                          const halfcheck::Options& options) try {
  verify::Settings settings(verify::Syntax::keywords);
  std::vector<std::string> shapes;
  shapes.reserve(options.shapes.size());
  for (const auto& shape : options.shapes) shapes.push_back(fmt::format("{}", fmt::join(shape, ",")));
  if (!shapes.empty()) settings.set("shapes", fmt::format("{}", fmt::join(shapes, ";")));
  if (!options.views) settings.set("views", "false");
  return halfcheck::run(make_checks(settings), options);
} catch (const verify::UsageError& error) {
  throw std::invalid_argument(error.what());
}

Operation::Operation(const std::string& name) : held_(std::shared_ptr<void>(), verify::find_operation(name)) {
  if (held_ == nullptr)
    throw std::invalid_argument("no operation is named '" + name + "'; docs/catalogue.md lists them");
}

Report sweep(const Operation& operation, const Subject& subject, const Contract& contract, const Options& options) {
  const verify::Operation& held = *operation.held();
  return run({verify::make_check(
                 {&held, "function", api::contract_for(held, contract), api::subject_for(held, subject.erased())})},
             with_default_level(held, options));
}

Report sweep(const Operation& operation, const PackedSubject& subject, const Contract& contract,
             const Options& options) {
  const verify::Operation& held = *operation.held();
  const verify::Contract rules = api::contract_for(held, contract);
  std::vector<Check> checks;
  for (const std::size_t lane : {0, 1}) {
    const verify::Subject broadcast = api::subject_for(held, subject.erased().at(lane).back());
    checks.push_back(verify::make_check(
        {&held, lane == 0 ? "function" : "function/high", rules, api::lane_for(held, subject, lane)}));
    checks.push_back(
        verify::make_check({&held, lane == 0 ? "function/equal" : "function/equal-high", rules, broadcast}));
  }
  return run(checks, with_default_level(held, options));
}

Report equiv(const Operation& operation, const Subject& subject, const Subject& other, const Options& options) {
  const verify::Operation& held = *operation.held();
  const verify::Subject first = api::subject_for(held, subject.erased());
  const verify::Subject second = api::subject_for(held, other.erased());
  const verify::RunContext context =
      api::context_for(options, first.target == Target::cuda || second.target == Target::cuda);
  return run(equivalence_checks(held, "function/equiv", first, second, options.level), context);
}

Report detail::sweep(const ErasedRoiPool& kernel, const Options& options) {
  return api::run_kernel(
      [&](const verify::Settings& settings) {
        return checks_of(verify::abi::roi_pool_kernel(kernel, kernel.contract), "function", settings);
      },
      options);
}

Report detail::sweep(const ErasedInstanceNorm& kernel, const Options& options) {
  return api::run_kernel(
      [&](const verify::Settings& settings) { return checks_of(api::subjects_of(kernel), settings); }, options);
}

}  // namespace halfcheck
