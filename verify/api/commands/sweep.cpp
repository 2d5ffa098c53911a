// `sweep` and `equiv`. A child process loads and checks the user's code, and hands back its report in a file.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ostream>
#include "verify/api/commands/commands.hpp"
#include "verify/api/options.hpp"
#include "verify/api/run.hpp"
#include "verify/report/json/json.hpp"
#include "verify/scalar/check/equivalence.hpp"
#include "verify/scalar/check/scalar_check.hpp"
#include "verify/subjects/code/bisect.hpp"
#include "verify/subjects/code/load.hpp"

namespace halfcheck::verify {
namespace {

// The files that the child leaves.
constexpr const char* refusal = "refusal.txt";
constexpr const char* trouble = "trouble.txt";
constexpr const char* blank_report = "blank.json";
constexpr const char* final_report = "final.json";

void require_whole(const Source& source) {
  if (source.expression.has_value() == source.library.has_value()) {
    throw UsageError(fmt::format("give either {} or {}", source.option("expr"), source.option("lib")));
  }
  if (source.library && !source.flags.empty())
    throw UsageError(source.option("flag") + " is for an expression, and a library is already compiled");
  if (source.symbol && !source.library)
    throw UsageError(fmt::format("{} needs {}", source.option("symbol"), source.option("lib")));
  if (source.expression && source.expression->find_first_not_of(" \t\n") == std::string::npos) {
    throw UsageError(source.option("expr") + " is empty");
  }
}

/// Refuses all that is wrong without loading anything.
void require_consistent(const SweepRequest& request, AnyOperation operation) {
  const OwnCode& code = request.code;
  for (const Source& source : code.sources) require_whole(source);
  if (request.name) parse_name(*request.name);
  const bool compiles =
      std::ranges::any_of(code.sources, [](const Source& source) { return source.expression.has_value(); });
  if (!compiles && !(code.headers.empty() && code.flags.empty())) {
    throw UsageError("--include and --flag are for an expression, and a library is already compiled");
  }
  operation.require_own(request.settings, request.operation);
  if (operation.scalar != nullptr) {
    scalar_contract(*operation.scalar, request.settings);
  } else if (code.sources.size() != 1) {
    throw UsageError(fmt::format("the command's equiv is for scalar operations; sweep each {} and compare the digests",
                                 request.operation));
  } else if (!code.sources[0].library || code.sources[0].symbol) {
    throw UsageError(fmt::format("{} needs --lib, without --symbol: a library that implements <halfcheck/subject.h>",
                                 request.operation));
  }
}

/// What stands if the checks never end.
Report report_of_errors(const std::vector<Check>& checks, const RunContext& context) {
  Report report = blank_report_of(context);
  for (const Check& check : checks)
    report.results.push_back(result_without_running(check, context.options, Status::error, ""));
  return report;
}

struct Sweeper {
  const SweepRequest& request;
  AnyOperation operation;
  const RunRequest& run;
  const OwnCode& code = request.code;
  std::string name =
      request.name.value_or(code.sources[0].expression ? "expr" : "lib") + (code.sources.size() == 2 ? "/equiv" : "");
  double timeout = run.timeout.value_or(10);
  ScratchFolder folder{};

  std::vector<Check> scalar_checks(Loader& loader) const {
    const Operation& scalar = *operation.scalar;
    auto [subjects, compile_error] = loader.scalars(scalar);
    if (!request.settings.takes_views()) subjects[0].takes_misaligned = false;
    const ScalarCheck row{&scalar, name, scalar_contract(scalar, request.settings), subjects[0]};
    std::vector<Check> checks = subjects.size() == 2
                                    ? equivalence_checks(scalar, name, subjects[0], subjects[1], run.options.level)
                                    : std::vector{make_check(row)};
    checks.front().lawful = row;
    if (compile_error.empty()) return checks;
    checks.resize(1);
    if (request.compiler_messages != nullptr) *request.compiler_messages << compile_error << std::flush;
    checks.front().run = [reason = "it does not compile: " + first_error(compile_error)](
                             RunContext& /*context*/, Result& /*result*/) { throw std::runtime_error(reason); };
    return checks;
  }

  std::vector<Check> load_checks(Loader& loader) const try {
    std::vector<Check> checks =
        operation.scalar != nullptr
            ? scalar_checks(loader)
            : abi::tensor_checks(*operation.tensor, loader.through_abi(code.sources[0], request.operation), name,
                                 request.settings);
    if (request.add_checks != nullptr) request.add_checks(checks);
    for (Check& check : checks) {
      if (code.sources.size() == 2 || run.device.target.value_or(check.target) == check.target) continue;
      check.unavailable = fmt::format("the library's code is for {}, and --device {} was given", name_of(check.target),
                                      run.device.text());
    }
    return checks;
  } catch (const std::invalid_argument& error) {
    throw UsageError(fmt::format("--lib: {}", error.what()));
  }

  void check_in_child(Watch& watch) const {
    RunContext context = run.context();
    context.watch = &watch;
    Loader loader(code, run, folder, context);
    const auto leave_report = [&](const char* file, Report report) {
      loader.provenance().add_to(report);
      write_file(folder / file, to_json(report));
    };
    try {
      const std::vector<Check> checks = load_checks(loader);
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
    if (operation.scalar == nullptr) return "";
    const Signature& signature = operation.scalar->signature;
    const std::optional<Packed> input = bisect(signature, calls, timeout, [&](RunContext& context) {
      return Loader(code, run, folder, context).scalars(*operation.scalar).subjects;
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
    Report report =
        text ? from_json(*text)
             : report_of_errors({{.id = request.operation + "/cpu/" + name, .family = family_of(OperationKind::own)}},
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
  const AnyOperation operation = AnyOperation::named(request.operation);
  require_consistent(request, operation);
  run.options.level = run.options.level.value_or(Level::full);
  run.on_start();
  return Sweeper{request, operation, run}.report();
}

}  // namespace halfcheck::verify
