// `sweep` and `equiv`. A child process loads and checks the user's code, and hands back its report in a file.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "verify/api/commands/plan.hpp"
#include "verify/api/run.hpp"
#include "verify/report/json/json.hpp"
#include "verify/subjects/code/bisect.hpp"

namespace halfcheck::verify {
namespace {

// The files that the child leaves.
constexpr const char* refusal = "refusal.txt";
constexpr const char* trouble = "trouble.txt";
constexpr const char* blank_report = "blank.json";
constexpr const char* final_report = "final.json";

/// What stands if the checks never end.
Report report_of_errors(const std::vector<Check>& checks, const RunContext& context) {
  Report report = blank_report_of(context);
  for (const Check& check : checks)
    report.results.push_back(result_without_running(check, context.options, Status::error, ""));
  return report;
}

struct Sweeper {
  const Plan& plan;
  const OwnCode& code;
  const RunRequest& run;
  double timeout = run.timeout.value_or(10);
  ScratchFolder folder{};

  void check_in_child(Watch& watch) const {
    RunContext context = run.context();
    context.watch = &watch;
    Loader loader(code, run, folder, context);
    const auto leave_report = [&](const char* name, Report report) {
      loader.provenance().add_to(report);
      write_file(folder / name, to_json(report));
    };
    try {
      const std::vector<Check> checks = plan.checks(loader);
      leave_report(blank_report, report_of_errors(checks, context));
      leave_report(final_report, audit(checks, context, run.on_progress));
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
    const Signature& signature = plan.scalar_operation()->signature;
    const std::optional<Packed> input = bisect(signature, calls, timeout, [&](RunContext& context) {
      return Loader(code, run, folder, context).scalars(*plan.scalar_operation()).subjects;
    });
    if (!input) return "; no single input repeats it";
    std::vector<std::string> operands;
    for (std::size_t k = 0; k < signature.arity; ++k) {
      const Shown shown = show(signature.operands.at(k), signature.operand(*input, k));
      operands.push_back(fmt::format("{} = {} ({})", static_cast<char>('a' + k), shown.value, shown.bits));
    }
    return fmt::format("; it does so on {}", fmt::join(operands, ", "));
  }

  Report report() const {
    const ChildEnd end = run_in_child({run.options.threads, timeout}, [&](Watch& watch) { check_in_child(watch); });
    if (const std::optional<std::string> message = read_file(folder / refusal)) throw UsageError(*message);
    std::optional<std::string> text = read_file(folder / final_report);
    std::string cause;
    if (!text) {
      text = read_file(folder / blank_report);
      cause = read_file(folder / trouble).value_or("the subject " + (end.cause.empty() ? "exited" : end.cause));
    }
    Report report = text ? from_json(*text)
                         : report_of_errors({{.id = plan.provisional_id(), .family = family_of(OperationKind::own)}},
                                            run.context());
    report.partial = report.partial || (!cause.empty() && run.context().is_interrupted());
    const std::string place = report.partial ? "" : whereabouts(end.open_calls);
    for (Result& result : report.results) {
      if (result.status == Status::error) result.reason += cause + place;
    }
    return report;
  }
};

}  // namespace

Report sweep_code(const SweepRequest& request, RunRequest run) {
  const Plan plan(request, run.device);
  run.options.level = run.options.level.value_or(Level::full);
  run.on_start();
  return Sweeper{plan, request.code, run}.report();
}

}  // namespace halfcheck::verify
