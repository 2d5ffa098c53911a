#include "verify/api/commands/plan.hpp"

#include <algorithm>
#include <stdexcept>

#include <fmt/format.h>

#include "verify/scalar/check/options.hpp"
#include "verify/system/names.hpp"
#include "verify/scalar/check/equivalence.hpp"
#include "verify/operations/roi_pool/checks.hpp"

namespace halfcheck::cli {
namespace {

using verify::Check;

void require_whole(const Source& source) {
  if (source.expression.has_value() == source.library.has_value()) {
    throw UsageError(fmt::format("give either {} or {}", source.option("expr"), source.option("lib")));
  }
  if (source.symbol && !source.library)
    throw UsageError(fmt::format("{} needs {}", source.option("symbol"), source.option("lib")));
  if (source.expression && source.expression->find_first_not_of(" \t\n") == std::string::npos) {
    throw UsageError(source.option("expr") + " is empty");
  }
}

void require_consistent(const OwnCode& code) {
  for (const Source& source : code.sources) require_whole(source);
  const bool compiles =
      std::ranges::any_of(code.sources, [](const Source& source) { return source.expression.has_value(); });
  if (!compiles && !(code.headers.empty() && code.flags.empty())) {
    throw UsageError("--include and --flag are for an expression, and a library is already compiled");
  }
}

}  // namespace

Plan::Plan(const std::string& operation, const OwnCode& code, const OperationOptions& given,
           const CommonOptions& options)
    : operation_(operation),
      scalar_(verify::find_operation(operation)),
      code_(&code),
      given_(&given),
      options_(&options) {
  std::vector<std::string> valid{"roi_pool", "instance_norm"};
  if (scalar_ == nullptr && std::ranges::count(valid, operation) == 0) {
    for (const verify::Operation& other : verify::operations()) valid.push_back(other.name);
    throw unknown("operation", operation, valid);
  }
  require_consistent(code);
  chosen_target(options);
  given.require_only_those_of(scalar_ != nullptr ? "scalars" : "tensors", operation);
  if (scalar_ != nullptr) {
    scalar_contract(*scalar_, given);
  } else if (code.sources.size() != 1) {
    throw UsageError(fmt::format("equiv is for scalar operations; sweep each {} and compare the digests", operation));
  } else if (!code.sources[0].library || code.sources[0].symbol) {
    throw UsageError(
        fmt::format("{} needs --lib, without --symbol: a library that implements <halfcheck/subject.h>", operation));
  }
}

std::string Plan::subject_name() const {
  return std::string(code_->sources[0].expression ? "expr" : "lib") + (code_->sources.size() == 2 ? "/equiv" : "");
}

std::string Plan::provisional_id() const { return fmt::format("{}/cpu/{}", operation_, subject_name()); }

std::vector<Check> Plan::tensor_checks(Loader& loader) const {
  const verify::abi::Erased given = loader.through_abi(code_->sources[0], operation_);
  if (operation_ == "roi_pool") {
    const verify::Type type = verify::abi::roi_pool_kernel(given, {}).type;
    return checks_of(verify::abi::roi_pool_kernel(given, roi_pool_contract(type, *given_)), subject_name());
  }
  std::vector<Check> checks;
  std::ranges::transform(verify::abi::instance_norm_subjects(given, subject_name(), chosen_layout(*given_),
                                                             instance_norm_contract(*given_)),
                         std::back_inserter(checks), verify::instance_norm::make_check);
  return checks;
}

Check Plan::scalar_check(Loader& loader, std::ostream& messages) const {
  const auto [subjects, compile_error] = loader.scalars(*scalar_);
  Check check = subjects.size() == 2
                    ? equivalence_check(*scalar_, subject_name(), subjects[0], subjects[1])
                    : verify::make_check({scalar_, subject_name(), scalar_contract(*scalar_, *given_), subjects[0]});
  if (compile_error.empty()) return check;
  messages << compile_error << std::flush;
  check.run = [reason = "it does not compile: " + first_error(compile_error)](
                  verify::RunContext& /*context*/, verify::Result& /*result*/) { throw std::runtime_error(reason); };
  return check;
}

std::vector<Check> Plan::checks(Loader& loader, std::ostream& messages) const {
  std::vector<Check> checks;
  try {
    checks = scalar_ != nullptr ? std::vector{scalar_check(loader, messages)} : tensor_checks(loader);
  } catch (const std::invalid_argument& error) {
    throw UsageError(fmt::format("--lib: {}", error.what()));
  }
  for (Check& check : checks) {
    if (code_->sources.size() == 1 && chosen_target(*options_).value_or(check.target) != check.target) {
      check.unavailable = fmt::format("the library's code is for {}, and --device {} was given", name_of(check.target),
                                      options_->device);
    }
  }
  return checks;
}

}  // namespace halfcheck::cli
