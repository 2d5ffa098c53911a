#include "tools/cli/commands.hpp"

#include <fmt/format.h>

#include <ostream>

#include "properties/checks/law_checks.hpp"
#include "tools/cli/publisher.hpp"
#include "tools/cli/shard_option.hpp"
#include "verify/api/judge.hpp"
#include "verify/api/options.hpp"
#include "verify/catalogue/catalogue.hpp"
#include "verify/report/json/json.hpp"
#include "verify/report/render/markup.hpp"
#include "verify/run/environment.hpp"
#include "verify/system/interrupt.hpp"

namespace halfcheck::cli {

using verify::RunRequest;

ExitStatus audit_command(const CommonOptions& options, const Terminal& terminal) {
  return run_and_publish(options, terminal,
                         [&](const RunRequest& run) { return audit_catalogue(options.gate.filters, run); });
}

ExitStatus list_command(const Words& filters, const Terminal& terminal) {
  for (const verify::Check& check : verify::select_checks(filters)) *terminal.out << check.id << '\n';
  return ExitStatus::ok;
}

ExitStatus diff_command(const Words& paths, CommonOptions options, const Terminal& terminal) {
  if (paths.size() != 2) throw UsageError("diff takes two reports: the old one, then the new");
  options.input_files = paths;
  const Publisher publisher(options, terminal);
  const verify::Report before = verify::read_report(paths[0]);
  const verify::Report after = verify::read_report(paths[1]);
  const verify::Difference difference = diff(before, after);
  publisher.write(difference.text, [&](Publisher::Format format) {
    return format == Publisher::Format::html ? to_html(after, difference) : to_junit(after, difference);
  });
  return difference.status();
}

ExitStatus judge_command(const Words& words, const verify::Settings& settings, CommonOptions options,
                         const Terminal& terminal) {
  if (words.empty()) throw UsageError("name the operation to judge; see halfcheck judge --help");
  if (words.size() > 1) throw UsageError("unexpected argument '" + words[1] + "'; each file follows its option");
  for (const verify::OptionGroup& group : verify::option_groups()) {
    for (const verify::Option& option : group.options) {
      if (option.takes == verify::Option::Takes::data && settings.has(option.name)) {
        // It may be FILE:KEY, and either may have colons.
        const std::string& name = settings.text(option.name);
        for (std::size_t end = name.size(); end != 0 && end != std::string::npos; end = name.rfind(':', end - 1))
          options.input_files.push_back(name.substr(0, end));
      }
    }
  }
  if (options.shard == "auto" && settings.has("vectors") && settings.text("vectors") == "-") {
    throw UsageError("a launcher gives standard input to one rank alone, so with --shard auto --vectors needs a file");
  }
  return run_and_publish(options, terminal, [&](const RunRequest& run) {
    return judge({words.front(), settings, {}, options.name}, run);
  });
}

ExitStatus sweep_command(const Words& words, verify::OwnCode code, const verify::Settings& settings,
                         CommonOptions options, const Terminal& terminal) {
  if (words.empty()) throw UsageError("name the operation, such as f32_to_f16");
  if (words.size() > 1) throw UsageError("unexpected argument '" + words[1] + "'; an expression needs quotes");
  if (verify::Source& other = code.sources.back(); !other.flags.empty() && !other.expression && !other.library) {
    if (!code.sources.front().expression) throw UsageError("--other-flag needs --expr or --other-expr");
    other.expression = code.sources.front().expression;
  }
  options.input_files = code.headers;
  for (const verify::Source& source : code.sources) options.input_files.push_back(source.library.value_or(""));
  return run_and_publish(options, terminal, [&](const RunRequest& run) {
    return sweep_code({words.front(), code, settings, terminal.err, options.laws ? properties::add_law_checks : nullptr,
                       options.name},
                      run);
  });
}

ExitStatus toolchain_command(verify::ToolchainRequest request, const CommonOptions& options, const Terminal& terminal) {
  std::string postscript;
  request.on_build = [&](const verify::Environment& environment, std::size_t kernels) {
    postscript = fmt::format("The compiler was {}, with {}\n", environment.compiler, environment.flags);
    if (terminal.shows_progress) *terminal.err << "building and running " << kernels << " kernels\n";
  };
  const auto command = [&](const RunRequest& run) {
    verify::Report report = check_toolchain(request, run);
    report.command = options.arguments;
    return report;
  };
  return run_and_publish(options, terminal, command, postscript);
}

ExitStatus portability_command(const verify::PortabilityRequest& request, CommonOptions options,
                               const Terminal& terminal) {
  options.input_files = request.paths;
  options.input_files.push_back(request.database.value_or(""));
  const Publisher publisher(options, terminal);
  std::optional<verify::InterruptScope> interrupts;
  RunRequest run = options.request();
  run.on_start = [&] { interrupts.emplace(); };
  verify::PortabilityReport found = check_portability(request, run);
  interrupts.reset();
  publisher.write(found.text, [&](Publisher::Format /*format*/) {
    found.report.command = common_to_shards(options.arguments);
    add_time_and_commit(found.report);
    return to_json(found.report);
  });
  if (!found.problem.empty()) throw std::runtime_error(found.problem);
  return found.status;
}

}  // namespace halfcheck::cli
