#include "verify/report/gates/diff.hpp"

#include <map>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>
#include "verify/system/wording.hpp"

namespace halfcheck::verify {
namespace {

using Lines = std::vector<std::string>;

template <class T>
void compare(std::string_view what, const T& before, const T& after, Lines& lines) {
  if (before != after) lines.push_back(fmt::format("{}: {} -> {}", what, before, after));
}

std::string number_text(const std::optional<double>& number) { return number ? fmt::format("{}", *number) : "none"; }
bool has_verdict(const Result& result) { return result.status != Status::skipped && result.status != Status::error; }
std::string status_text(const Result& result) {
  return std::string(name_of(result.status)) + (result.reason.empty() ? "" : " (" + result.reason + ")");
}

/// Two results saw the same inputs if this is the same.
std::string inputs_of(const Report& report, const Result& result) {
  std::string text = fmt::format("{}, version {}, seed {}, {} cases, {}", result.domain.name, result.domain.version,
                                 result.domain.seed, grouped(result.cases + result.unjudged), name_of(result.coverage));
  if (result.share && report.shards)
    text += fmt::format(", shards {} of {}", fmt::join(report.shards->held, "+"), report.shards->count);
  return text;
}

/// Adjoining regions whose digests differ are named as one.
std::string changed_regions(const Result& before, const Result& after) {
  const std::size_t count = after.region_digests.size();
  if (before.region_digests.size() != count || before.region_size != after.region_size) return "";
  const bool is_tensor = after.region_size >> 32 != 0;  // there, the number of a case is the top half of an index
  const bool is_by_input = after.domain.name == "all" || after.domain.name == "all pairs";
  Lines spans;
  for (std::size_t first = 0; first < count; ++first) {
    std::size_t end = first;
    while (end < count && before.region_digests[end] != after.region_digests[end]) ++end;
    if (end == first) continue;
    const std::uint64_t low = first * after.region_size;
    const std::uint64_t high = end * after.region_size - 1;
    if (is_by_input) {
      spans.push_back(fmt::format("inputs {:#x} to {:#x}", low, high));
    } else {
      spans.push_back(is_tensor ? fmt::format("tensor cases {} to {}", low >> 32, high >> 32)
                                : fmt::format("cases {} to {}", low, high));
    }
    first = end;
  }
  return spans.empty() ? "" : fmt::format(", within {}", fmt::join(spans, " and "));
}

void compare_figures(const Result& before, const Result& after, Lines& lines) {
  compare("contract", before.contract, after.contract, lines);
  compare("mismatches", grouped(before.mismatches), grouped(after.mismatches), lines);
  compare("writes out of bounds", before.out_of_bounds, after.out_of_bounds, lines);
  compare("unjudged", grouped(before.unjudged), grouped(after.unjudged), lines);
  compare("worst error in ULPs", number_text(before.max_ulp), number_text(after.max_ulp), lines);
  compare("worst absolute error", number_text(before.max_error), number_text(after.max_error), lines);
  if (before.digest != after.digest || before.region_digests != after.region_digests) {
    lines.push_back(
        fmt::format("digest: {:#018x} -> {:#018x}{}", before.digest, after.digest, changed_regions(before, after)));
  }
}

void add_block(const std::string& heading, const Lines& lines, Difference& difference) {
  difference.text += printable(heading) + "\n";
  for (const std::string& line : lines) difference.text += "  " + printable(line) + "\n";
}

void compare_results(const Report& old_report, const Result& before, const Report& new_report, const Result& after,
                     Difference& difference) {
  Lines lines;
  if (before.status != after.status) compare("verdict", status_text(before), status_text(after), lines);
  if (before.status == Status::skipped && after.status == Status::skipped) return;
  if (has_verdict(before) && has_verdict(after)) {
    const std::size_t so_far = lines.size();
    compare("inputs", inputs_of(old_report, before), inputs_of(new_report, after), lines);
    if (!before.inputs.empty() && !after.inputs.empty())
      compare("hash of the inputs", before.inputs, after.inputs, lines);
    if (lines.size() != so_far) {
      ++difference.not_comparable;
      return add_block("not comparable " + after.id, lines, difference);
    }
    compare_figures(before, after, lines);
  } else if (lines.empty()) {
    ++difference.not_comparable;
    return add_block("not comparable " + after.id, {"both ended in an error"}, difference);
  }
  ++(lines.empty() ? difference.same : difference.changed);
  if (!lines.empty())
    add_block((after.status == Status::skipped ? "newly skipped " : "changed ") + after.id, lines, difference);
}

void add_check(const Result& result, const Difference& own, Difference& difference) {
  difference.text += own.text;
  difference.same += own.same;
  difference.changed += own.changed;
  difference.not_comparable += own.not_comparable;
  Status status = own.same != 0 ? Status::pass : Status::skipped;
  if (own.status() == ExitStatus::failed) status = Status::fail;
  difference.checks.push_back({.id = result.id,
                               .family = result.family,
                               .status = status,
                               .reason = own.text.empty() ? result.reason : own.text});
}

Lines changes_of_environment(const Report& before, const Report& after) {
  Lines about;
  for (const auto& [key, member, in_merge] : environment_fields)
    compare(key, before.environment.*member, after.environment.*member, about);
  compare("source", before.environment.source, after.environment.source, about);
  for (const auto& [name, hash] : before.environment.files) {
    if (after.environment.files.contains(name)) compare(name, hash, after.environment.files.at(name), about);
  }
  if (!before.commit.empty() && !after.commit.empty()) compare("commit", before.commit, after.commit, about);
  compare("fallback", before.fallback, after.fallback, about);
  return about;
}

}  // namespace

Difference diff(const Report& before, const Report& after) {
  Difference difference{.is_partial = before.partial || after.partial};
  const Lines about = changes_of_environment(before, after);
  if (!about.empty()) add_block("environment", about, difference);
  if (before.partial) add_block("the old run was interrupted", {}, difference);
  if (after.partial) add_block("the new run was interrupted", {}, difference);

  std::map<std::string_view, const Result*> left;
  std::set<std::string_view> skip_reasons;
  for (const Result& result : before.results) {
    left[result.id] = &result;
    if (result.status == Status::skipped) skip_reasons.insert(result.reason);
  }
  for (const Result& result : after.results) {
    Difference own;
    if (const auto old = left.extract(result.id)) {
      compare_results(before, *old.mapped(), after, result, own);
    } else {
      // A later release adds checks for a GPU that this machine has always lacked.
      const bool is_usual_skip = result.status == Status::skipped && skip_reasons.contains(result.reason);
      own.changed = result.status == Status::pass || result.is_left_to_other_shards() || is_usual_skip ? 0 : 1;
      add_block(fmt::format("new {}: {}", result.id, status_text(result)), {}, own);
    }
    add_check(result, own, difference);
  }
  for (const auto& [id, result] : left)
    add_check(*result, {.text = printable("gone " + result->id) + "\n", .changed = 1}, difference);

  const char* verdict = difference.same == 0 ? "NOTHING COMPARED" : "NO CHANGE";
  if (difference.is_partial) verdict = "INCOMPLETE";
  if (difference.not_comparable != 0) verdict = "NOT COMPARABLE";
  if (difference.changed != 0) verdict = "CHANGED";
  difference.verdict = fmt::format("{}: {} changed, {} not comparable, {} unchanged.", verdict, difference.changed,
                                   difference.not_comparable, difference.same);
  difference.text += difference.verdict + "\n";
  return difference;
}

}  // namespace halfcheck::verify
