#include <array>

#include "tools/cli/commands.hpp"
#include "verify/scalar/check/options.hpp"
#include "verify/system/names.hpp"
#include "tools/cli/run_checks.hpp"
#include "verify/numbers/text.hpp"
#include "verify/files/vectors/judge.hpp"

namespace halfcheck::cli {
namespace {

struct TensorJudge {
  std::string_view operation;
  verify::Check (*make_check)(const OperationOptions&);
};

constexpr std::array tensor_judges{
    TensorJudge{"instance_norm", judge_instance_norm},
    TensorJudge{"roi_pool", judge_roi_pool},
};

verify::Check check_for(const std::string& name, const OperationOptions& given) {
  const verify::Rounding rounding = given.has("--rounding")
                                        ? choose("rounding", given.text("--rounding"), verify::all_roundings)
                                        : verify::Rounding::nearest_even;
  if (const verify::Operation* operation = verify::find_vector_operation(name, rounding)) {
    given.require_only_those_of("scalars", name);
    OperationOptions rest = given;
    if (name.ends_with("roundToInt")) rest.set("--rounding", "nearest-even");  // it has chosen the operation
    const verify::Rules rules = scalar_contract(*operation, rest).rules;
    return verify::check_of_vectors(*operation, rules, given.text("--vectors"));
  }
  std::vector<std::string> valid;
  for (const TensorJudge& judge : tensor_judges) {
    valid.emplace_back(judge.operation);
    if (judge.operation != name) continue;
    given.require_only_those_of("tensors", name);
    return judge.make_check(given);
  }
  for (const verify::Operation& operation : verify::operations()) valid.push_back(operation.name);
  throw unknown("operation", name, valid);
}

}  // namespace

ExitStatus judge_command(const std::vector<std::string>& words, const OperationOptions& given, CommonOptions options,
                         const Terminal& terminal) {
  if (words.empty()) throw UsageError("name the operation to judge; see halfcheck judge --help");
  if (words.size() > 1) throw UsageError("unexpected argument '" + words[1] + "'; each file follows its option");
  options.input_files = given.files();
  if (options.shard == "auto" && given.has("--vectors") && given.text("--vectors") == "-") {
    throw UsageError("a launcher gives standard input to one rank alone, so with --shard auto --vectors needs a file");
  }
  verify::Check check = check_for(words.front(), given);
  if (chosen_target(options) == verify::Target::cuda) check.unavailable = "judge runs on the host alone";
  return run_checks({check}, options, terminal, given.hashes());
}

}  // namespace halfcheck::cli
