#include "verify/report/render/summary.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "verify/system/wording.hpp"

namespace halfcheck::verify {
namespace {

enum class Colour : std::uint8_t { red = 31, green = 32, yellow = 33 };

struct Palette {
  bool has_colour;

  std::string paint(Colour colour, std::string_view text) const {
    return has_colour ? fmt::format("\x1b[{}m{}\x1b[0m", static_cast<int>(colour), text) : std::string(text);
  }
};

/// One line, in which stored text stays text.
template <class... Arguments>
std::string line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  return printable(fmt::format(format, std::forward<Arguments>(arguments)...)) + "\n";
}

using Group = std::vector<const Result*>;

/// The results that `keep` accepts, grouped by `key` in the order of their first appearance.
template <class Keep, class Key>
std::vector<Group> groups_of(const Report& report, Keep keep, Key key) {
  std::vector<Group> groups;
  std::map<std::invoke_result_t<Key, Result>, std::size_t> positions;
  for (const Result& result : report.results) {
    if (!keep(result)) continue;
    const auto [position, is_new] = positions.emplace(key(result), groups.size());
    (is_new ? groups.emplace_back() : groups[position->second]).push_back(&result);
  }
  return groups;
}

bool on_device(const Result& result) { return result.target == Target::cuda; }

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", grouped(count), noun, count == 1 ? "" : "s");
}

/// "12 exhaustive, 2 sampled", or just "exhaustive" if all are.
std::string coverage_text(const Group& group) {
  std::multiset<Coverage> coverages;
  for (const Result* result : group) coverages.insert(result->coverage);
  std::vector<std::string> parts;
  for (auto it = coverages.begin(); it != coverages.end(); it = coverages.upper_bound(*it)) {
    if (coverages.count(*it) == group.size()) return std::string(name_of(*it));
    parts.push_back(fmt::format("{} {}", coverages.count(*it), name_of(*it)));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string verdict_text(const Group& group, Palette palette) {
  const auto count = [&](Status status) { return std::ranges::count(group, status, &Result::status); };
  std::vector<std::string> parts;
  if (count(Status::fail) != 0)
    parts.push_back(palette.paint(Colour::red, fmt::format("{} FAIL", count(Status::fail))));
  if (count(Status::error) != 0)
    parts.push_back(palette.paint(Colour::red, fmt::format("{} ERROR", count(Status::error))));
  if (parts.empty() && count(Status::pass) != 0) parts.push_back(palette.paint(Colour::green, "pass"));
  if (count(Status::waived) != 0)
    parts.push_back(palette.paint(Colour::yellow, fmt::format("{} waived", count(Status::waived))));
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string family_table(const Report& report, Palette palette) {
  std::vector<Group> rows = groups_of(
      report, [](const Result& result) { return result.status != Status::skipped; },
      [](const Result& result) { return std::pair(result.family, on_device(result)); });
  if (rows.empty()) return "";
  std::ranges::stable_partition(rows, [](const Group& row) { return on_device(*row.front()); });
  std::size_t coverage_width = 8;
  for (const Group& row : rows) coverage_width = std::max(coverage_width, coverage_text(row).size());

  const auto table_row = [&](auto family, auto target, auto checks, auto cases, auto coverage, auto verdict) {
    return fmt::format("{:<14} {:<4} {:>6} {:>19}  {:<{}}  {}\n", family, target, checks, cases, coverage,
                       coverage_width, verdict);
  };
  std::string table = "\n";
  table += table_row("family", "on", "checks", "cases", "coverage", "verdict");
  for (const Group& row : rows) {
    std::uint64_t cases = 0;
    for (const Result* result : row) cases += result->cases;
    table += table_row(printable(row.front()->family), on_device(*row.front()) ? "cuda" : "cpu", row.size(),
                       grouped(cases), coverage_text(row), verdict_text(row, palette));
  }
  return table;
}

/// No error can be measured for those, so a line on accuracy would hide them.
std::string not_finite_text(const Result& result) {
  return result.not_finite == 0 ? "" : fmt::format(", and {} wrongly NaN or infinite", grouped(result.not_finite));
}

/// How far from correctly rounded the results are, for each check of a short run that has such results.
std::string accuracy(const Report& report) {
  constexpr std::size_t most_checks = 12;
  if (report.results.size() > most_checks) return "";
  std::string text;
  for (const Result& result : report.results) {
    if (!result.misrounded || !result.worst || !result.max_ulp) continue;
    text += fmt::format("accuracy {}: {} not correctly rounded, at most {:.6g} ULP{}; the worst is\n{}",
                        printable(result.id), grouped(result.misrounded->count()), *result.max_ulp,
                        not_finite_text(result), witness_text(*result.worst));
  }
  return text;
}

std::string regions_text(const Result& result) {
  std::vector<std::string> parts;
  parts.reserve(result.regions.size());
  for (const NamedCount& region : result.regions) parts.push_back(grouped(region.mismatches) + " " + region.name);
  return parts.empty() ? "" : line("  by region: {}", fmt::join(parts, ", "));
}

std::string failures(const Report& report, Palette palette) {
  const std::size_t shown = report.count(Status::fail) > 2 ? 1 : 3;
  std::string text;
  for (const Result& result : report.results) {
    if (result.status != Status::fail) continue;
    text += "\n" + palette.paint(Colour::red, "FAIL") +
            line(" {}: {} of {} wrong{}{}", result.id, grouped(result.mismatches), grouped(result.cases),
                 result.diagnosis.empty() ? "" : "; ", result.diagnosis);
    for (std::size_t i = 0; i < std::min(shown, result.witnesses.size()); ++i)
      text += witness_text(result.witnesses[i]);
    text += regions_text(result);
    if (result.not_finite != 0) text += line("  {} of them wrongly NaN or infinite", grouped(result.not_finite));
    for (const std::string& note : result.notes) text += line("  {}", note);
    if (const std::string replay = replay_command(report, result); !replay.empty())
      text += line("  replay: {}", replay);
  }
  return text;
}

/// One line for each reason that results of `status` give.
std::string reasons(const Report& report, Status status, const std::string& label) {
  std::string text;
  const auto has_status = [&](const Result& result) { return result.status == status; };
  for (const Group& group : groups_of(report, has_status, [](const Result& result) { return result.reason; })) {
    const Result& first = *group.front();
    text += label + line(" {}: {}", group.size() == 1 ? first.id : counted(group.size(), "check"), first.reason);
  }
  return text;
}

std::string remarks(const Report& report) {
  std::string text;
  std::uint64_t unjudged = 0;
  Group noted;
  for (const Result& result : report.results) {
    unjudged += result.unjudged;
    if (!result.notes.empty() && result.status != Status::fail) noted.push_back(&result);
  }
  if (unjudged != 0)
    text += fmt::format("unjudged {}, where the contract is silent or its bound too wide to tell anything\n",
                        counted(unjudged, "element"));
  if (noted.size() > 2)
    return text +
           fmt::format("notes on {}; --json or a narrower --filter shows them\n", counted(noted.size(), "check"));
  for (const Result* result : noted) {
    for (const std::string& note : result->notes) text += line("note {}: {}", result->id, note);
  }
  return text;
}

/// The real error and the safe envelope of kernels. Where there are many, only the limits of those that deviate.
std::string envelopes(const Report& report) {
  const bool in_full = std::ranges::count_if(report.results, [](const Result& result) {
                         return result.max_error && !result.shapes;
                       }) <= 2;
  std::string text;
  for (const Result& result : report.results) {
    if (!result.max_error || result.shapes || (!in_full && result.status != Status::fail)) continue;
    const std::string misrounded =
        result.misrounded ? fmt::format("; {} of {} not correctly rounded", grouped(result.misrounded->count()),
                                        grouped(result.cases + result.unjudged))
                          : "";
    text += line("{}: largest finite error {:.3g} absolute, {:.3g} ULP, {:.3g} of the bound{}{}", result.id,
                 *result.max_error, result.max_ulp.value_or(0), result.max_bound_used.value_or(0), misrounded,
                 not_finite_text(result));
    if (result.pinned && result.cases != 0) {
      text += line("  {:.1f}% of its elements are pinned to at most two patterns",
                   100.0 * static_cast<double>(*result.pinned) / static_cast<double>(result.cases + result.unjudged));
    }
    for (const Ladder& ladder : result.envelope) {
      if (!in_full && !ladder.fails) continue;
      const std::string safe = ladder.safe_to.empty() ? "" : "safe to " + ladder.safe_to;
      text += line("  {}: {}{}{}", ladder.name, safe, safe.empty() || ladder.limit.empty() ? "" : "; ", ladder.limit);
    }
  }
  return text;
}

/// What the checks of shapes saw and did not see. Where there are many, only what a kernel refused.
std::string shapes_text(const Report& report) {
  const auto has_shapes = [](const Result& result) { return result.shapes && result.shapes->judged != 0; };
  const auto count = std::ranges::count_if(report.results, has_shapes);
  std::set<std::string> gaps;
  std::string text;
  for (const Result& result : report.results) {
    if (!has_shapes(result)) continue;
    const auto& [judged, ranges, refused, forms, not_tried] = *result.shapes;
    if (count <= 4)
      text += line("{}: {}, with {}{}{}", result.id, counted(judged, "shape"), ranges,
                   forms.empty() ? "" : "; arguments ", forms);
    if (!not_tried.empty()) gaps.insert(not_tried);
    if (!refused.empty())
      text += line("{}: it refuses {}, first {}", result.id, counted(refused.size(), "case"), refused.front());
  }
  for (const std::string& gap : gaps) text += line("not tried: {}", gap);
  return text;
}

std::string closing_line(const Report& report, ExitStatus status, Palette palette) {
  std::string verdict =
      status == ExitStatus::ok ? palette.paint(Colour::green, "PASS") : palette.paint(Colour::red, "FAIL");
  if (status == ExitStatus::not_done)
    verdict = palette.paint(Colour::red, report.partial ? "INTERRUPTED" : "INCOMPLETE");
  if (status == ExitStatus::failed && report.count(Status::fail) == 0) verdict = palette.paint(Colour::red, "CHANGED");
  if (status == ExitStatus::ok && report.count(Status::skipped) == report.results.size()) verdict = "IDLE";
  if (const std::optional<Shards>& shards = report.shards) {
    verdict += shards->held.size() == 1 ? fmt::format(" in shard {}/{}", shards->held.front(), shards->count)
                                        : fmt::format(" in {} of {} shards", shards->held.size(), shards->count);
  }
  std::vector<std::string> parts;
  for (const auto& [kind, word] : {std::pair{Status::pass, "passed"},
                                   {Status::fail, "failed"},
                                   {Status::error, "in error"},
                                   {Status::waived, "waived"},
                                   {Status::skipped, "skipped"}}) {
    if (report.count(kind) != 0) parts.push_back(fmt::format("{} {}", report.count(kind), word));
  }
  const bool device_checked =
      std::ranges::any_of(report.results, [](const Result& result) { return on_device(result) && result.cases != 0; });
  const bool has_own_subject = std::ranges::none_of(report.results, [&](const Result& result) {
    const std::vector<std::string>& command = report.command.empty() ? result.replay.arguments : report.command;
    return !command.empty() && command.front() == "audit";
  });
  std::string caveat = device_checked || has_own_subject ? "" : "No device was checked.";
  if (!report.fallback.empty()) caveat = printable(report.fallback);
  return fmt::format("{}: {} in {:.1f} s.{}\n", verdict, fmt::join(parts, ", "), report.seconds,
                     caveat.empty() ? "" : " " + palette.paint(Colour::yellow, caveat));
}

}  // namespace

std::string witness_text(const Witness& witness) {
  const auto both = [](const Shown& number) { return fmt::format("{} ({})", number.value, number.bits); };
  std::vector<std::string> inputs;
  inputs.reserve(witness.inputs.size());
  for (const Shown& input : witness.inputs) inputs.push_back(both(input));
  if (inputs.size() > 16 && !witness.place.empty()) inputs.clear();  // those of a dot product would fill the screen
  return line("  {}{}{}: got {}, want {}{}", witness.place, witness.place.empty() || inputs.empty() ? "" : "; ",
              fmt::join(inputs, ", "), both(witness.got), both(witness.want),
              witness.context_dependent ? " [context-dependent]" : "");
}

std::string shell_command(const Invocation& invocation) {
  if (invocation.arguments.empty()) return "";
  std::string command;
  for (const auto& [name, value] : invocation.variables) command += fmt::format("{}={} ", name, shell_word(value));
  command += "halfcheck";
  for (const std::string& argument : invocation.arguments) command.append(" ").append(shell_word(argument));
  return command;
}

std::string replay_command(const Report& report, const Result& result) {
  return shell_command(report.replay_of(result));
}

std::string verdict_line(const Report& report, ExitStatus status, bool in_colour) {
  return closing_line(report, status, {in_colour});
}

std::string summary(const Report& report, ExitStatus status, bool in_colour) {
  const Palette palette{in_colour};
  const Environment& environment = report.environment;
  std::string text =
      line("halfcheck {} on {}{} ({}), seed {}", environment.halfcheck,
           environment.gpu == "none" ? "" : environment.gpu + " and ", environment.cpu, environment.isa, report.seed);
  text += family_table(report, palette) + failures(report, palette) + "\n";
  text += reasons(report, Status::error, palette.paint(Colour::red, "ERROR"));
  text += reasons(report, Status::waived, palette.paint(Colour::yellow, "waived"));
  text += reasons(report, Status::skipped, palette.paint(Colour::yellow, "skipped"));
  for (const std::string& waiver : report.unused_waivers) text += line("unused waiver {}", waiver);
  return text + accuracy(report) + envelopes(report) + shapes_text(report) + remarks(report) +
         closing_line(report, status, palette);
}

}  // namespace halfcheck::verify
