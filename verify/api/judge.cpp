#include "verify/api/judge.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "verify/api/options.hpp"
#include "verify/api/run.hpp"
#include "verify/files/vectors/judge.hpp"

namespace halfcheck::verify {

Check check_of(JudgeRequest& request) {
  Settings& settings = request.settings;
  const Operation* scalar = find_vector_operation(request.operation, rounding_of(settings));
  const AnyOperation operation = scalar != nullptr ? AnyOperation{scalar} : AnyOperation::named(request.operation);
  operation.require_own(settings, request.operation);
  if (operation.tensor != nullptr) return operation.tensor->judge(settings);

  // Under TestFloat's name, the rounding has chosen the operation.
  if (scalar->kind == OperationKind::round_to_whole && scalar->name != request.operation)
    settings.set("rounding", "nearest-even");
  const Rules rules = scalar_contract(*scalar, settings).rules;
  std::vector<Tensor>& arrays = request.arrays;
  if (arrays.empty()) return check_of_vectors(*scalar, rules, settings.text("vectors"));
  const bool is_whole = arrays.size() == scalar->signature.arity + 1 &&
                        std::ranges::count(arrays, arrays.back().size(), &Tensor::size) == std::ssize(arrays);
  if (!is_whole) throw UsageError(fmt::format("the arrays do not fit {}", request.operation));
  return check_of_arrays(*scalar, rules, std::move(arrays));
}

Report judge(JudgeRequest request, const RunRequest& run) {
  Check check = check_of(request);
  if (run.device.target == Target::cuda) check.unavailable = "judge runs on the host alone";
  Report report = run_checks({&check, 1}, run);
  report.environment.files = request.settings.hashes();
  return report;
}

}  // namespace halfcheck::verify
