#include "verify/report/render/markup.hpp"

#include <functional>
#include <map>
#include <string_view>

#include <fmt/format.h>

#include "verify/page_files.hpp"
#include "verify/report/json/json.hpp"
#include "verify/report/render/summary.hpp"
#include "verify/system/wording.hpp"

namespace halfcheck::verify {
namespace {

std::string verdict_of(const Report& report, ExitStatus status) {
  return replaced(verdict_line(report, status), "\n", "");
}

std::string details_of(const Report& report, const Result& result) {
  std::string text =
      fmt::format("{} cases, {}; {}\n", grouped(result.cases), name_of(result.coverage), result.contract);
  if (result.status == Status::waived) text += "waived: " + result.reason + "\n";
  if (!report.fallback.empty()) text += report.fallback + "\n";
  for (const Witness& witness : result.witnesses) text += witness_text(witness);
  for (const std::string& note : result.notes) text += note + "\n";
  const std::string replay = replay_command(report, result);
  if (result.status != Status::pass && !result.contract.empty() && !replay.empty()) text += "replay: " + replay + "\n";
  return text;
}

std::string element_text(const std::string& text) { return replaced(escaped(text), "&#10;", "\n"); }

/// Some readers show only the attribute, and GitLab only the text.
std::string element(std::string_view tag, const std::string& message, const std::string& details) {
  return fmt::format(R"(<{0} message="{1}">{2}</{0}>)", tag, escaped(message), element_text(message + "\n" + details));
}

std::string body_of(const Report& report, const Result& result) {
  std::string body;
  if (result.status == Status::skipped) {
    body = element("skipped", result.reason, "");
  } else if (result.status == Status::error) {
    body = element("error", result.reason, details_of(report, result));
  } else if (result.status == Status::fail) {
    const std::string counts = fmt::format("{} of {} wrong", grouped(result.mismatches), grouped(result.cases));
    body = element("failure", counts + (result.diagnosis.empty() ? "" : "; ") + result.diagnosis,
                   details_of(report, result));
  } else {
    body = fmt::format("<system-out>{}</system-out>", element_text(details_of(report, result)));
  }
  return body;
}

std::string test_case(const Result& result, const std::string& body) {
  return fmt::format("  <testcase classname=\"{}\" name=\"{}\" time=\"{:.6f}\">{}</testcase>\n", escaped(result.family),
                     escaped(result.id), result.seconds, body);
}

std::string test_suite(const Report& shown, const std::function<std::string(const Result&)>& body) {
  const std::string totals =
      fmt::format(R"(name="halfcheck" tests="{}" failures="{}" errors="{}" time="{:.3f}")", shown.results.size(),
                  shown.count(Status::fail), shown.count(Status::error), shown.seconds);
  std::string text = fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {0}>\n <testsuite {0} skipped=\"{1}\">\n  "
      "<properties>\n",
      totals, shown.count(Status::skipped));
  const Environment& about = shown.environment;
  for (const auto& [name, value] : {std::pair{"halfcheck", about.halfcheck},
                                    {"gpu", about.gpu},
                                    {"driver", about.driver},
                                    {"cuda", about.cuda},
                                    {"compiler", about.compiler},
                                    {"flags", about.flags}}) {
    text += fmt::format("   <property name=\"{}\" value=\"{}\"/>\n", name, escaped(value));
  }
  text += "  </properties>\n";
  for (const Result& result : shown.results) text += test_case(result, body(result));
  return text + " </testsuite>\n</testsuites>\n";
}

std::string page_of(const Report& report, const std::string& verdict, ExitStatus status, const std::string& changes) {
  std::string replays;
  for (const Result& result : report.results)
    replays += fmt::format("<li>{}</li>", escaped(replay_command(report, result)));
  const bool has_chart = std::ranges::any_of(report.results, [](const Result& each) { return !each.errors.empty(); });
  // In JSON a < can stand only within a string, where its escape means the same. No element can then end early.
  return fmt::format(fmt::runtime(page::frame), fmt::arg("verdict", escaped(verdict)),
                     fmt::arg("tone", status == ExitStatus::ok ? "pass" : "fail"), fmt::arg("style", page::style),
                     fmt::arg("report", replaced(to_json(report), "<", "\\u003c")), fmt::arg("replays", replays),
                     fmt::arg("charts", has_chart ? page::charts : ""), fmt::arg("script", page::script),
                     fmt::arg("changes", escaped(changes)));
}

}  // namespace

std::string escaped(const std::string& text) {
  static const std::map<char, std::string_view> entities{
      {'&', "&amp;"}, {'<', "&lt;"}, {'>', "&gt;"}, {'"', "&quot;"}, {'\n', "&#10;"}, {'\r', "&#13;"}, {'\t', "&#9;"}};
  std::string safe;
  for (const char letter : as_utf8(text)) {
    const auto entity = entities.find(letter);
    safe += entity != entities.end() ? entity->second : std::string_view(&letter, 1);
  }
  // XML has no way to write these two.
  return replaced(replaced(printable(safe), "\xef\xbf\xbe", "\\ufffe"), "\xef\xbf\xbf", "\\uffff");
}

std::string to_junit(const Report& report, ExitStatus status, const std::string& changes) {
  // A CI system reads only the cases, so a run that must not pass needs one that does not.
  Report shown = report;
  const bool looks_clean = report.count(Status::error) + report.count(Status::fail) == 0;
  if (!changes.empty() || (status != ExitStatus::ok && looks_clean)) {
    shown.results.push_back(
        {.id = "the run as a whole",
         .family = "halfcheck",
         .reason = changes.empty() ? verdict_of(report, status) : "it differs from its baseline:\n" + changes});
  }
  return test_suite(shown, std::bind_front(body_of, std::cref(report)));
}

std::string to_junit(const Report& report, const Difference& difference) {
  Report shown{.environment = report.environment, .results = difference.checks};
  if (difference.status() == ExitStatus::not_done)
    shown.results.push_back({.id = "the comparison as a whole", .family = "halfcheck", .reason = difference.verdict});
  return test_suite(shown, [](const Result& check) {
    if (check.status == Status::pass) return std::string();
    return element(check.status == Status::fail ? "failure" : name_of(check.status), check.reason, "");
  });
}

std::string to_html(const Report& report, ExitStatus status, const std::string& changes) {
  return page_of(report, verdict_of(report, status), status, changes);
}

std::string to_html(const Report& report, const Difference& difference) {
  return page_of(report, difference.verdict, difference.status(), difference.text);
}

}  // namespace halfcheck::verify
