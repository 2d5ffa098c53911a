#include "verify/api/commands/plan.hpp"

#include <algorithm>
#include <stdexcept>

#include <fmt/format.h>

#include <ostream>
#include "verify/scalar/check/equivalence.hpp"
#include "verify/scalar/check/scalar_check.hpp"

namespace halfcheck::verify {
namespace {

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

Plan::Plan(const SweepRequest& request, const DeviceChoice& device)
    : request_(&request), operation_(AnyOperation::named(request.operation)), device_(device) {
  const std::vector<Source>& sources = request.code.sources;
  require_consistent(request.code);
  operation_.require_own(request.settings, request.operation);
  if (operation_.scalar != nullptr) {
    scalar_contract(*operation_.scalar, request.settings);
  } else if (sources.size() != 1) {
    throw UsageError(
        fmt::format("equiv is for scalar operations; sweep each {} and compare the digests", request.operation));
  } else if (!sources[0].library || sources[0].symbol) {
    throw UsageError(fmt::format("{} needs --lib, without --symbol: a library that implements <halfcheck/subject.h>",
                                 request.operation));
  }
}

std::string Plan::subject_name() const {
  const std::vector<Source>& sources = request_->code.sources;
  return std::string(sources[0].expression ? "expr" : "lib") + (sources.size() == 2 ? "/equiv" : "");
}

std::string Plan::provisional_id() const { return fmt::format("{}/cpu/{}", request_->operation, subject_name()); }

Check Plan::scalar_check(Loader& loader) const {
  const Operation& operation = *operation_.scalar;
  const auto [subjects, compile_error] = loader.scalars(operation);
  Check check =
      subjects.size() == 2
          ? equivalence_check(operation, subject_name(), subjects[0], subjects[1])
          : make_check({&operation, subject_name(), scalar_contract(operation, request_->settings), subjects[0]});
  if (compile_error.empty()) return check;
  if (request_->compiler_messages != nullptr) *request_->compiler_messages << compile_error << std::flush;
  check.run = [reason = "it does not compile: " + first_error(compile_error)](
                  RunContext& /*context*/, Result& /*result*/) { throw std::runtime_error(reason); };
  return check;
}

std::vector<Check> Plan::checks(Loader& loader) const {
  const std::vector<Source>& sources = request_->code.sources;
  std::vector<Check> checks;
  try {
    checks = operation_.scalar != nullptr
                 ? std::vector{scalar_check(loader)}
                 : abi::tensor_checks(*operation_.tensor, loader.through_abi(sources[0], request_->operation),
                                      subject_name(), request_->settings);
  } catch (const std::invalid_argument& error) {
    throw UsageError(fmt::format("--lib: {}", error.what()));
  }
  for (Check& check : checks) {
    if (sources.size() == 1 && device_.target.value_or(check.target) != check.target) {
      check.unavailable =
          fmt::format("the library's code is for {}, and --device {} was given", name_of(check.target), device_.text());
    }
  }
  return checks;
}

}  // namespace halfcheck::verify
