#include "verify/compilers/toolchain/survey.hpp"

#include <algorithm>
#include <set>
#include <sstream>
#include <tuple>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "verify/compilers/toolchain/source.hpp"
#include "verify/system/errors.hpp"
#include "verify/system/files.hpp"
#include "verify/system/wording.hpp"

namespace halfcheck::verify::toolchain {
namespace {

using Kind = Outcome::Kind;

struct Finding {
  Kernel kernel;
  Outcome outcome;
  std::size_t result = 0;
  std::vector<std::string> cures{};
  bool all_cures_tried = true;
};

Result blank_result(const Kernel& kernel, const RunContext& context) {
  return {.id = fmt::format("toolchain/cuda/{}_{}", row_of(kernel.format).name, kernel.expression.name),
          .family = fmt::format("toolchain {}", row_of(kernel.format).name),
          .target = Target::cuda,
          .contract = "nearest-even, under any legal fusing",
          .contract_source = "IEEE 754",
          .domain = {.name = "generated kernels", .seed = context.options.seed},
          .level = Level::full};
}

/// The number of leading kernels that belong to one result.
std::size_t group_size(std::span<const Kernel> kernels) {
  const auto is_other = [&](const Kernel& kernel) {
    return kernel.format != kernels[0].format || kernel.expression.name != kernels[0].expression.name;
  };
  return std::ranges::find_if(kernels, is_other) - kernels.begin();
}

/// The line of a compiler's output that says most.
std::string gist(const std::string& output) {
  std::istringstream lines(output);
  std::string last = "no message";
  for (std::string line; std::getline(lines, line);) {
    if (line.find("error") != std::string::npos || line.find("fatal") != std::string::npos) return line;
    if (!line.empty()) last = line;
  }
  return last;
}

std::string symptom(const Outcome& outcome) {
  if (outcome.kind == Kind::not_built) return "the compiler fails: " + gist(outcome.message);
  if (outcome.kind == Kind::faulted) return "the kernel stops: " + outcome.message;
  return fmt::format("{} of {} wrong{}{}", grouped(outcome.mismatches), grouped(outcome.cases),
                     outcome.unwritten == 0 ? "" : fmt::format(", {} unwritten", grouped(outcome.unwritten)),
                     outcome.message.empty() ? "" : ", " + outcome.message);
}

Witness witness_of(const Kernel& kernel, const WrongOutput& wrong) {
  const Type type = type_of(kernel.format);
  Witness witness{.index = wrong.index,
                  .got = show(type, wrong.got),
                  .want = show(type, wrong.legal.front()),
                  .place = fmt::format("{} in {}", expression_text(kernel), kernel.name())};
  for (std::size_t k = 0; k < kernel.operands.size(); ++k)
    witness.inputs.push_back(show(type, kernel.column(k)[wrong.index]));
  return witness;
}

/// Adds the result of one expression, and the few of its findings that are followed up: each differs from the others
/// in its symptom, its width or its loop, since one fault shows in many kernels.
void add_result(std::span<const Kernel> kernels, std::span<const Outcome> outcomes, const RunContext& context,
                std::vector<Result>& results, std::vector<Finding>& findings) {
  constexpr std::size_t most_of_a_kind = 3;
  Result result = blank_result(kernels[0], context);
  std::set<std::tuple<Kind, std::uint32_t, Walk>> seen;
  std::multiset<Kind> followed;
  std::vector<std::string> shared;
  std::size_t failed = 0;
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    const Kernel& kernel = kernels[i];
    const Outcome& outcome = outcomes[i];
    result.cases += outcome.cases;
    result.mismatches += outcome.mismatches;
    result.digest += outcome.digest;
    if (outcome.kind == Kind::not_run) result.reason = outcome.message;
    if (!outcome.is_finding()) continue;
    const std::vector<std::string> traits = kernel.traits();
    if (failed++ == 0) shared = traits;
    std::erase_if(shared, [&](const std::string& trait) { return std::ranges::count(traits, trait) == 0; });
    if (followed.count(outcome.kind) == most_of_a_kind || !seen.emplace(outcome.kind, kernel.lanes, kernel.walk).second)
      continue;
    followed.insert(outcome.kind);
    findings.push_back({kernel, outcome, results.size()});
    if (!outcome.samples.empty()) result.witnesses.push_back(witness_of(kernel, outcome.samples.front()));
  }
  result.region_size = result.cases;
  result.region_digests = {result.digest};
  result.status = result.reason.empty() ? Status::pass : Status::error;
  if (result.reason.empty() && std::ranges::count(outcomes, 0U, &Outcome::cases) == 0)
    result.coverage = Coverage::every_pattern;
  if (failed != 0) {
    result.status = Status::fail;
    result.diagnosis = fmt::format("{} of {} kernels fail{}{}", failed, kernels.size(),
                                   shared.empty() ? "" : ", all with ", fmt::join(shared, ", "));
    if (!result.reason.empty()) result.notes.push_back("not every kernel ran: " + result.reason);
  }
  results.push_back(std::move(result));
}

void find_cures(std::vector<Finding>& findings, const Toolchain& toolchain, const RunContext& context) {
  if (findings.empty()) return;
  std::vector<Kernel> kernels;
  kernels.reserve(findings.size());
  for (const Finding& finding : findings) kernels.push_back(finding.kernel);
  for (const char* flag : {"-fmad=false", "-Xptxas=-O2", "-Xptxas=-O1", "-Xptxas=-O0", "-G"}) {
    const std::vector<Outcome> outcomes = examine(kernels, toolchain, flag, context);
    for (std::size_t i = 0; i < findings.size(); ++i) {
      if (outcomes[i].kind == Kind::right) findings[i].cures.emplace_back(flag);
      if (outcomes[i].kind == Kind::not_run) findings[i].all_cures_tried = false;
    }
  }
}

/// Writes the reproducer, and returns the note that points to it.
std::string write_up(const Finding& finding, const Toolchain& toolchain, const std::filesystem::path& folder) {
  const std::string name = finding.kernel.name();
  const std::string none =
      finding.all_cures_tried ? "no flag that was tried cures it" : "not every cure could be tried";
  const std::string cures = finding.cures.empty() ? none : fmt::format("cured by {}", fmt::join(finding.cures, " or "));
  std::string command;
  for (const std::string& word : toolchain.command) command += shell_word(word) + " ";
  const std::string what = symptom(finding.outcome) + "; " + cures;
  const std::filesystem::path path = folder / (name + ".cu");
  try {
    std::filesystem::create_directories(folder);
    write_file(path, reproducer(finding.kernel, finding.outcome,
                                {"Found by halfcheck toolchain: " + what + ".",
                                 fmt::format("{0}{1}.cu -o {1} && ./{1}", command, name)}));
  } catch (const std::runtime_error& error) {
    // The finding is worth more than its file.
    return fmt::format("{}: {}; no reproducer: {}", name, what, error.what());
  }
  return path.string() + ": " + what;
}

}  // namespace

std::vector<Result> results_without_running(std::span<const Kernel> kernels, Status status, const std::string& reason,
                                            const RunContext& context) {
  std::vector<Result> results;
  for (; !kernels.empty(); kernels = kernels.subspan(group_size(kernels))) {
    Result& result = results.emplace_back(blank_result(kernels[0], context));
    result.status = status;
    result.reason = reason;
  }
  return results;
}

std::vector<Result> survey(std::span<const Kernel> kernels, const Toolchain& toolchain,
                           const std::filesystem::path& folder, const RunContext& context) {
  std::vector<Kernel> canaries;
  for (const Format format : {binary16, bfloat16}) {
    if (std::ranges::count(kernels, format, &Kernel::format) != 0) canaries.push_back(canary(format));
  }
  const std::vector<Outcome> planted = examine(canaries, toolchain, "", context);
  for (std::size_t i = 0; i < canaries.size(); ++i) {
    const Outcome& outcome = planted[i];
    if (outcome.unwritten != 0 && outcome.mismatches > outcome.unwritten) continue;
    // So nvcc speaks of its own command line. A crash of one of its parts is an "nvcc error".
    if (outcome.message.find("nvcc fatal") != std::string::npos) throw UsageError(gist(outcome.message));
    if (outcome.kind != Kind::not_built) {
      const std::string why = outcome.message.empty() ? "the canary's planted faults went unseen" : outcome.message;
      return results_without_running(kernels, Status::error, why, context);
    }
    // Halving thousands of kernels that all fail would take minutes, and tell no more.
    std::vector<Result> results =
        results_without_running(kernels, Status::skipped, "the compiler fails on the simplest kernel", context);
    Result& result = results.emplace_back(blank_result(canaries[i], context));
    result.status = Status::fail;
    result.diagnosis = symptom(outcome);
    result.notes.push_back(write_up({canaries[i], outcome, 0, {}, false}, toolchain, folder));
    return results;
  }

  const std::vector<Outcome> outcomes = examine(kernels, toolchain, "", context);
  std::vector<Result> results;
  std::vector<Finding> findings;
  for (std::size_t first = 0; first < kernels.size();) {
    const std::size_t count = group_size(kernels.subspan(first));
    add_result(kernels.subspan(first, count), std::span(outcomes).subspan(first, count), context, results, findings);
    first += count;
  }
  find_cures(findings, toolchain, context);
  for (const Finding& finding : findings) results[finding.result].notes.push_back(write_up(finding, toolchain, folder));
  return results;
}

}  // namespace halfcheck::verify::toolchain
