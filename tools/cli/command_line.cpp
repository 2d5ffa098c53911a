// The grammar of the command line.
#include "tools/cli/command_line.hpp"

#include <exception>
#include <new>

#include <CLI/CLI.hpp>

#include "tools/cli/commands.hpp"
#include "verify/api/options.hpp"
#include "verify/run/environment.hpp"
#include "verify/system/names.hpp"
#include "verify/system/wording.hpp"

namespace halfcheck::cli {
namespace {

using verify::OwnCode;
using verify::Source;
using verify::unknown;

void add_text(CLI::App& command, const std::string& name, const std::string& placeholder,
              std::optional<std::string>& value, const std::string& help) {
  command.add_option_function<std::string>(
             name, [&value](const std::string& text) { value = text; }, help)
      ->type_name(placeholder);
}

void add_list(CLI::App& command, const std::string& name, const std::string& placeholder, Words& values,
              const std::string& help) {
  command.add_option(name, values, help + ". May be repeated")->type_name(placeholder)->allow_extra_args(false);
}

void add_filters(CLI::App& command, std::vector<std::string>& filters) {
  add_list(command, "--filter", "GLOB", filters, "Only checks whose id matches; * also matches /");
}

void add_device(CLI::App& command, CommonOptions& options) {
  command.add_option("--device", options.device, "auto: the host, and a GPU if there is one")
      ->type_name("auto|cpu|cuda[:N]");
}

void add_reports(CLI::App& command, CommonOptions& options) {
  add_text(command, "--json", "FILE", options.json, "Write the report to FILE");
  add_text(command, "--junit", "FILE", options.junit, "Write it as JUnit XML");
  add_text(command, "--html", "FILE", options.html, "Write it as one web page");
  add_text(command, "--failing-case", "FOLDER", options.failing_case,
           "Save the smallest failing tensors there, for judge");
  add_text(command, "--waivers", "FILE", options.gate.waivers, "Accept the known deviations that this TOML file lists");
}

void add_common(CLI::App& command, CommonOptions& options) {
  add_device(command, options);
  add_text(command, "--level", "quick|full|deep", options.level, "Default: full; but quick for the audit of the host");
  add_text(command, "--threads", "N", options.threads, "Default: all processors");
  add_text(command, "--seed", "N", options.seed, "Chooses the sampled inputs. Default: 1");
  command.add_option("--reference", options.reference, "host: judge every device result on the host")
      ->type_name("auto|host");
  add_text(command, "--shard", "I/N|auto", options.shard, "Do part I of N, from 0; auto asks mpirun or srun");
  add_reports(command, options);
}

CLI::Option* add_operation_option(CLI::App& command, const verify::Option& option, verify::Settings& given) {
  using enum verify::Option::Takes;
  const std::string flag = given.spell(option.name);
  const std::string help(option.help);
  const auto set = [&given, name = option.name](const std::string& text) { given.set(name, text); };
  if (option.takes == nothing) return command.add_flag_callback(flag, [set] { set(""); }, help);
  if (option.takes == pair) {
    const auto take = [set](const std::pair<std::string, std::string>& two) { set(two.first + " " + two.second); };
    return command.add_option_function<std::pair<std::string, std::string>>(flag, take, help)
        ->type_name(std::string(option.placeholder));
  }
  CLI::Option* added =
      command.add_option_function<std::string>(flag, set, help)->type_name(std::string(option.placeholder));
  return option.takes == shapes ? added->delimiter(';')->join(';') : added;
}

void add_operation_options(CLI::App& command, verify::Option::Use use, verify::Settings& given) {
  for (const verify::OptionGroup& group : verify::option_groups()) {
    for (const verify::Option& option : group.options) {
      if ((option.uses & use) == 0 || command.get_option_no_throw(given.spell(option.name)) != nullptr) continue;
      add_operation_option(command, option, given)->group(std::string(group.name));
    }
  }
}

void add_source(CLI::App& command, Source& source) {
  add_text(command, source.option("expr"), "EXPR", source.expression, "A C++ expression of a, b and c");
  add_text(command, source.option("lib"), "FILE", source.library, "A shared library");
  add_text(command, source.option("symbol"), "NAME", source.symbol,
           "A C function in it. Default: <halfcheck/subject.h>");
}

void add_identity(CLI::App& command, CommonOptions& options) {
  add_text(command, "--name", "NAME", options.name, "The subject's part of the ids");
  add_text(command, "--baseline", "REPORT", options.gate.baseline, "Fail if the subject has changed since REPORT");
}

void add_own_code(CLI::App& command, OwnCode& code, CommonOptions& options) {
  for (Source& source : code.sources) add_source(command, source);
  add_list(command, "--include", "HEADER", code.headers, "A header for expressions: a path or a name");
  add_list(command, "--flag", "FLAG", code.flags, "One compiler argument, as in --flag=-O2");
  add_identity(command, options);
  command.add_flag("--bits", code.as_bits, "Half operands are uint16_t patterns");
  add_text(command, "--timeout", "SECONDS", options.timeout,
           "When one call, or a compiler, counts as hung. Default: 10 and 600");
}

void add_compiler_limits(CLI::App& command, CommonOptions& options) {
  add_text(command, "--threads", "N", options.threads, "Default: all processors");
  add_text(command, "--timeout", "SECONDS", options.timeout, "When a compiler counts as hung. Default: 600");
}

CLI::App& add_portability(CLI::App& app, verify::PortabilityRequest& given, CommonOptions& options) {
  CLI::App& command = *app.add_subcommand("portability", "Find half code that some compiler rejects or gets wrong");
  command.footer("halfcheck portability FILE...");
  add_list(command, "--flag", "[COMPILER:]FLAG", given.flags, "One compiler argument, as in --flag=-Iinclude");
  add_list(command, "--compiler", "nvcc|clang-cuda|hipcc|none", given.compilers, "Default: all that are found");
  add_text(command, "--compile-commands", "PATH", given.database, "Default: the nearest compile_commands.json");
  add_compiler_limits(command, options);
  add_text(command, "--json", "FILE", options.json, "Write a report to FILE");
  return command;
}

std::vector<std::string> option_names(const CLI::App& command) {
  std::vector<std::string> names;
  for (const CLI::Option* option : command.get_options()) {
    for (const std::string& name : option->get_lnames()) names.push_back("--" + name);
  }
  return names;
}

std::vector<std::string> command_names(const CLI::App& app) {
  std::vector<std::string> names;
  for (const CLI::App* command : app.get_subcommands({})) names.push_back(command->get_name());
  return names;
}

/// The words that CLI11 did not take. They are collected rather than refused, for two reasons: the message can name
/// the nearest valid option, and an operand such as -inf can pass for what it is.
std::vector<std::string> loose_words(const CLI::App& command) {
  std::vector<std::string> words = command.remaining();
  std::erase(words, "--");
  for (const std::string& word : words) {
    if (word.starts_with("--")) throw unknown("option", word.substr(0, word.find('=')), option_names(command));
  }
  return words;
}

void refuse_loose_words(const CLI::App& command) {
  for (const std::string& word : loose_words(command)) {
    if (word.starts_with("-")) throw unknown("option", word, option_names(command));
    if (command.get_parent() == nullptr) throw unknown("command", word, command_names(command));
    throw UsageError("unexpected argument '" + word + "'; checks are chosen with --filter, whose pattern needs quotes");
  }
}

ExitStatus parse_and_run(const std::vector<std::string>& arguments, const Terminal& terminal) {
  CLI::App app("Proves half-precision code right on every input.", "halfcheck");
  app.set_version_flag("--version", "halfcheck " + std::string(verify::version()));
  app.allow_extras();
  app.require_subcommand(0, 1);
  app.footer("Exit status: 0 passed, 1 a check failed, 2 wrong usage, 3 something could not be done.");

  CommonOptions options;
  CLI::App& audit = *app.add_subcommand("audit", "Run the built-in checks");
  add_filters(audit, options.gate.filters);
  add_text(audit, "--baseline", "REPORT", options.gate.baseline, "Show only what has changed since REPORT");
  add_common(audit, options);
  CLI::App& list = *app.add_subcommand("list", "Print the id of every check, whether or not it can run here");
  add_filters(list, options.gate.filters);
  verify::ToolchainRequest chain;
  CLI::App& toolchain = *app.add_subcommand("toolchain", "Look for half code that nvcc miscompiles");
  add_list(toolchain, "--flag", "FLAG", chain.flags, "One argument for nvcc, as in --flag=-fmad=false");
  toolchain.add_option("--reproducers", chain.reproducers, "Default: " + chain.reproducers)->type_name("FOLDER");
  add_device(toolchain, options);
  add_compiler_limits(toolchain, options);
  add_text(toolchain, "--seed", "N", options.seed, "Chooses the kernels' operands. Default: 1");
  add_reports(toolchain, options);
  CLI::App& explain = *app.add_subcommand("explain", "Show one half pattern, or one case of an operation");
  explain.footer(
      "halfcheck explain 0x3c01\nhalfcheck explain OPERATION OPERAND...\nAn operand is bits (0x3c00) or a value (1.5, "
      "-inf, 0x1p-24).");
  std::optional<std::string> model;
  add_text(explain, "--model", "NAME", model, "The architecture of a tensor core. Default: hopper");
  add_device(explain, options);
  verify::Settings given;
  CLI::App& judge = *app.add_subcommand("judge", "Judge results that were computed elsewhere; needs no GPU");
  std::string usage = "halfcheck judge OPERATION --vectors FILE";
  for (const verify::TensorOperation* operation : verify::tensor_operations()) {
    usage.append("\nhalfcheck judge ").append(operation->name).append(" ").append(operation->usage);
  }
  judge.footer(usage);
  add_operation_options(judge, verify::Option::command_judge, given);
  add_identity(judge, options);
  add_common(judge, options);
  CLI::App& diff = *app.add_subcommand("diff", "Show what changed between two reports");
  diff.footer("halfcheck diff OLD NEW");
  add_text(diff, "--junit", "FILE", options.junit, "Write JUnit XML, in which a check that changed fails");
  add_text(diff, "--html", "FILE", options.html, "Write the changes and the new report as one web page");
  OwnCode one{.sources = {{}}};
  CLI::App& sweep = *app.add_subcommand("sweep", "Check an expression or a library of your own");
  sweep.footer("halfcheck sweep OPERATION --expr EXPR\nhalfcheck sweep OPERATION --lib FILE [--symbol NAME]");
  add_own_code(sweep, one, options);
  sweep.add_flag("--laws", options.laws, "Also try the laws that the contract implies");
  add_operation_options(sweep, verify::Option::command_sweep, given);
  add_common(sweep, options);
  OwnCode two{.sources = {{}, {.is_other = true}}};
  CLI::App& equiv = *app.add_subcommand("equiv", "Prove that two implementations give the same bits");
  equiv.footer(
      "halfcheck equiv OPERATION --expr EXPR --other-expr EXPR\nhalfcheck equiv OPERATION --expr EXPR "
      "--other-flag=FLAG");
  add_own_code(equiv, two, options);
  add_list(equiv, "--other-flag", "FLAG", two.sources[1].flags, "One more compiler argument, for the other alone");
  add_common(equiv, options);
  CLI::App& merge =
      *app.add_subcommand("merge", "Join shards or reports of different checks, or render a stored report");
  merge.footer("halfcheck merge REPORT...");
  add_reports(merge, options);
  verify::PortabilityRequest porting;
  const CLI::App& portability = add_portability(app, porting, options);

  try {
    app.parse(std::vector<std::string>(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::Success& request) {
    app.exit(request, *terminal.out, *terminal.err);
    return ExitStatus::ok;
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }

  refuse_loose_words(app);
  options.arguments = arguments;
  options.gate.is_of_one_subject = !audit.parsed();
  if (sweep.parsed()) return sweep_command(loose_words(sweep), one, given, options, terminal);
  if (equiv.parsed()) return sweep_command(loose_words(equiv), two, given, options, terminal);
  if (merge.parsed()) return merge_command(loose_words(merge), options, terminal);
  if (diff.parsed()) return diff_command(loose_words(diff), options, terminal);
  if (portability.parsed()) {
    porting.paths = loose_words(portability);
    return portability_command(porting, options, terminal);
  }
  if (judge.parsed()) return judge_command(loose_words(judge), given, options, terminal);
  if (explain.parsed()) {
    const Words words = loose_words(explain);
    return verify::explain(words, model, options.request().device, *terminal.out);
  }
  if (app.get_subcommands().empty()) throw UsageError("name a command; see halfcheck --help");
  refuse_loose_words(*app.get_subcommands().front());
  if (toolchain.parsed()) return toolchain_command(chain, options, terminal);
  return audit.parsed() ? audit_command(options, terminal) : list_command(options.gate.filters, terminal);
}

}  // namespace

ExitStatus run(const std::vector<std::string>& arguments, const Terminal& terminal) {
  const auto complain = [&](const char* message, ExitStatus status) {
    *terminal.err << "halfcheck: " << verify::printable(message) << '\n';
    return status;
  };
  try {
    const ExitStatus status = parse_and_run(arguments, terminal);
    return terminal.out->flush() ? status : complain("cannot write to standard output", ExitStatus::not_done);
  } catch (const UsageError& error) {
    return complain(error.what(), ExitStatus::usage);
  } catch (const std::bad_alloc&) {
    return complain("out of memory", ExitStatus::not_done);
  } catch (const std::exception& error) {
    return complain(error.what(), ExitStatus::not_done);
  }
}

}  // namespace halfcheck::cli
