#include "verify/api/judge.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "verify/api/options.hpp"
#include "verify/api/run.hpp"
#include "verify/files/vectors/judge.hpp"
#include "verify/mma/judge.hpp"

namespace halfcheck::verify {

Check check_of(const TensorOperation& operation, const Settings& settings) {
  Check check = operation.judge(settings);
  std::string parameters;
  for (const Option& option : AnyOperation{.tensor = &operation}.options()) {
    if (!settings.has(option.name)) continue;
    if (option.takes == Option::Takes::data && !settings.was_read(option.name)) {
      throw UsageError(fmt::format("{} does not judge {}", operation.name, settings.spell(option.name)));
    }
    if (option.takes != Option::Takes::data && option.uses == Option::judge)
      parameters += settings.text(option.name) + " ";
  }
  std::vector<std::string> arguments{"grad_output"};
  for (const TensorRole& role : operation.arguments) arguments.emplace_back(role.name);
  if (check.inputs.empty()) check.inputs = settings.hash_of(arguments, parameters);
  return check;
}

Check check_of(JudgeRequest& request) {
  Settings& settings = request.settings;
  if (const mma::Instruction* instruction = mma::find_instruction(request.operation)) {
    require_mma_options(settings, request.operation);
    const auto model = settings.has("model") ? std::optional(settings.text("model")) : std::nullopt;
    return check_of_vectors(*instruction, architecture_for(*instruction, model), settings.text("vectors"));
  }
  const Operation* scalar = find_vector_operation(request.operation, rounding_of(settings));
  const AnyOperation operation = scalar != nullptr ? AnyOperation{scalar} : AnyOperation::named(request.operation);
  operation.require_own(settings, request.operation);
  if (operation.tensor != nullptr) return check_of(*operation.tensor, settings);

  // Under TestFloat's name, the rounding has chosen the operation.
  if (scalar->kind == OperationKind::round_to_whole && scalar->name != request.operation)
    settings.set("rounding", "nearest-even");
  const Contract contract = scalar_contract(*scalar, settings);
  std::vector<Tensor>& arrays = request.arrays;
  if (arrays.empty()) return check_of_vectors(*scalar, contract, settings.text("vectors"));
  const bool is_whole = arrays.size() == scalar->signature.arity + 1 &&
                        std::ranges::count(arrays, arrays.back().size(), &Tensor::size) == std::ssize(arrays);
  if (!is_whole) throw UsageError(fmt::format("the arrays do not fit {}", request.operation));
  return check_of_arrays(*scalar, contract, std::move(arrays));
}

Report judge(JudgeRequest request, const RunRequest& run) {
  Check check = check_of(request);
  if (request.name) check.rename(parse_name(*request.name));
  if (run.device.target == Target::cuda) check.unavailable = "judge runs on the host alone";
  Report report = run_checks({&check, 1}, run);
  report.environment.files = request.settings.hashes();
  return report;
}

}  // namespace halfcheck::verify
