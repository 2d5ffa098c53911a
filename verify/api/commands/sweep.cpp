// `sweep` and `equiv`. A child process loads and checks the user's code, and hands back its report in a file.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "tools/cli/commands.hpp"
#include "verify/system/interrupt.hpp"
#include "verify/subjects/code/bisect.hpp"
#include "verify/api/commands/plan.hpp"
#include "verify/run/progress_line.hpp"
#include "tools/cli/publisher.hpp"
#include "tools/cli/shard_option.hpp"
#include "verify/report/json/json.hpp"

namespace halfcheck::cli {
namespace {

using verify::Report;
using verify::Result;
using verify::Status;

// The files that the child leaves.
constexpr const char* refusal = "refusal.txt";
constexpr const char* trouble = "trouble.txt";
constexpr const char* blank_report = "blank.json";
constexpr const char* final_report = "final.json";

/// What stands if the checks never end.
Report report_of_errors(const std::vector<verify::Check>& checks, const verify::RunContext& context) {
  Report report = blank_report_of(context);
  for (const verify::Check& check : checks)
    report.results.push_back(result_without_running(check, context.options, Status::error, ""));
  return report;
}

struct Sweeper {
  const Plan& plan;
  const OwnCode& code;
  const CommonOptions& options;
  const Terminal& terminal;
  verify::RunOptions run;
  double timeout;
  ScratchFolder folder{};

  void check_in_child(verify::Watch& watch) const {
    verify::RunContext context{.interrupt = &InterruptScope::flag(), .watch = &watch};
    context.options = run;
    Loader loader(code, options, folder, context);
    const auto leave_report = [&](const char* name, Report report) {
      loader.provenance().add_to(report);
      write_file(folder / name, to_json(report));
    };
    try {
      const std::vector<verify::Check> checks = plan.checks(loader, *terminal.err);
      for (const verify::Check& check : checks) context.options.all_triples.push_back(check.id);
      leave_report(blank_report, report_of_errors(checks, context));
      ProgressLine line(terminal);
      leave_report(final_report,
                   audit(checks, context, [&](const verify::Progress& progress) { line.update(progress); }));
    } catch (const UsageError& error) {
      write_file(folder / refusal, error.what());
    } catch (const std::exception& error) {
      write_file(folder / trouble, error.what());
    }
  }

  /// "; the input is ...", where that can be found.
  std::string whereabouts(const std::vector<OpenCall>& calls) const {
    if (calls.empty()) return "";
    if (!calls.front().label.empty())
      return fmt::format("; it was running {}'{}'", calls.size() == 1 ? "" : "among others ", calls.front().label);
    if (plan.scalar_operation() == nullptr) return "";
    const verify::Signature& signature = plan.scalar_operation()->signature;
    const std::optional<verify::Packed> input =
        find_culprit(signature, calls, timeout, [&](verify::RunContext& context) {
          return Loader(code, options, folder, context).scalars(*plan.scalar_operation()).subjects;
        });
    if (!input) return "; no single input repeats it";
    std::vector<std::string> operands;
    for (std::size_t k = 0; k < signature.arity; ++k) {
      const verify::Shown shown = show(signature.operands.at(k), signature.operand(*input, k));
      operands.push_back(fmt::format("{} = {} ({})", static_cast<char>('a' + k), shown.value, shown.bits));
    }
    return fmt::format("; it does so on {}", fmt::join(operands, ", "));
  }

  Report report() const {
    const ChildEnd end = run_in_child({run.threads, timeout}, [&](verify::Watch& watch) { check_in_child(watch); });
    if (const std::optional<std::string> message = read_file(folder / refusal)) throw UsageError(*message);
    std::optional<std::string> text = read_file(folder / final_report);
    std::string cause;
    if (!text) {
      text = read_file(folder / blank_report);
      cause = read_file(folder / trouble).value_or("the subject " + (end.cause.empty() ? "exited" : end.cause));
    }
    Report report = text ? verify::from_json(*text)
                         : report_of_errors({{.id = plan.provisional_id(), .family = "your own"}}, {.options = run});
    report.partial = report.partial || (!cause.empty() && InterruptScope::flag());
    const std::string place = report.partial ? "" : whereabouts(end.open_calls);
    for (Result& result : report.results) {
      if (result.status == Status::error) result.reason += cause + place;
    }
    return report;
  }
};

}  // namespace

ExitStatus sweep_command(const std::vector<std::string>& words, const OwnCode& code, const OperationOptions& given,
                         CommonOptions options, const Terminal& terminal) {
  if (words.empty()) throw UsageError("name the operation, such as f32_to_f16");
  if (words.size() > 1) throw UsageError("unexpected argument '" + words[1] + "'; an expression needs quotes");
  const Plan plan(words.front(), code, given, options);
  verify::RunOptions run = run_options(options);
  run.level = run.level.value_or(verify::Level::full);
  const double timeout = chosen_timeout(options).value_or(10);
  options.input_files = code.headers;
  for (const Source& source : code.sources) options.input_files.push_back(source.library.value_or(""));
  const Publisher publisher(options, terminal);
  const InterruptScope interrupts;

  Report report;
  {
    const ProgressLine erases_the_childs(terminal);
    report = Sweeper{plan, code, options, terminal, run, timeout}.report();
  }
  report.command = common_to_shards(options.arguments);
  return publisher.publish(std::move(report));
}

}  // namespace halfcheck::cli
