#include <array>

#include "tools/cli/commands.hpp"
#include "tools/cli/names.hpp"
#include "tools/cli/run_checks.hpp"

namespace halfcheck::cli {
namespace {

struct TensorJudge {
  std::string_view operation;
  verify::Check (*make_check)(const JudgeOptions&);
};

constexpr std::array tensor_judges{
    TensorJudge{"instance_norm", judge_instance_norm},
    TensorJudge{"roi_pool", judge_roi_pool},
};

std::string_view name_of(const TensorJudge& judge) { return judge.operation; }

}  // namespace

ExitStatus judge_command(const std::vector<std::string>& words, const JudgeOptions& given, const CommonOptions& options,
                         const Terminal& terminal) {
  if (words.empty()) throw UsageError("name the operation to judge; see halfcheck judge --help");
  const TensorJudge judge = choose("operation", words.front(), tensor_judges);
  if (words.size() > 1) throw UsageError("unexpected argument '" + words[1] + "'; each file follows its option");
  given.require_only_those_of(judge.operation);

  verify::Check check = judge.make_check(given);
  if (chosen_target(options) == verify::Target::cuda) check.unavailable = "judge runs on the host alone";
  return run_checks({check}, options, terminal);
}

}  // namespace halfcheck::cli
