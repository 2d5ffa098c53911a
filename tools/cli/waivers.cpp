#include "tools/cli/waivers.hpp"

#include <algorithm>
#include <charconv>

#include <fmt/format.h>

#if __has_include(<toml++/toml.h>)
#include <toml++/toml.h>
#endif

#include "tools/cli/exit_status.hpp"
#include "tools/cli/stored_files.hpp"

namespace halfcheck::cli {
namespace {

using verify::Result;
using verify::Status;

/// Empty if it applies.
std::string why_unused(const Waiver& waiver, const Result& result) {
  if (result.status != Status::fail && result.status != Status::waived)
    return fmt::format("the check's status is {}", name_of(result.status));
  if (result.coverage == verify::Coverage::partial) return "only part of the check ran";
  if (result.mismatches != waiver.count || result.digest != waiver.digest) {
    return fmt::format("the deviation has changed, to count {} and digest {:#018x}", result.mismatches, result.digest);
  }
  return result.diagnosis.starts_with("writes ") ? "the subject also " + result.diagnosis : "";
}

#if __has_include(<toml++/toml.h>)
[[noreturn]] void refuse(const std::string& path, const toml::source_region& place, std::string_view cause) {
  throw UsageError(fmt::format("{}, line {}: {}", path, place.begin.line, cause));
}

Waiver read_waiver(const std::string& path, const toml::node& node) {
  const toml::table* table = node.as_table();
  if (table == nullptr) refuse(path, node.source(), "a waiver is a [[waiver]] table");
  for (const auto& [key, value] : *table) {
    if (key != "id" && key != "count" && key != "digest" && key != "reason") {
      refuse(path, value.source(),
             fmt::format("unknown key '{}'; a waiver has id, count, digest and reason", key.str()));
    }
  }
  const auto text = [&](const char* key) {
    std::string value = (*table)[key].value_exact<std::string>().value_or("");
    if (value.find_first_not_of(" \t\r\n") == std::string::npos)
      refuse(path, node.source(), fmt::format("the waiver needs its {}, in quotes", key));
    return value;
  };
  const std::int64_t count = (*table)["count"].value_exact<std::int64_t>().value_or(0);
  if (count <= 0) refuse(path, node.source(), "the waiver needs its count of mismatches, a whole number from 1 up");
  Waiver waiver{text("id"), static_cast<std::uint64_t>(count), 0, text("reason")};
  const std::string digest = text("digest");
  const char* end = digest.data() + digest.size();
  if (digest.size() != 18 || !digest.starts_with("0x") ||
      std::from_chars(digest.data() + 2, end, waiver.digest, 16).ptr != end) {
    refuse(path, node.source(), "the digest is 0x and 16 hex digits, as in the report");
  }
  return waiver;
}
#endif

}  // namespace

#if __has_include(<toml++/toml.h>)
std::vector<Waiver> read_waivers(const std::string& path) {
  toml::table root;
  try {
    root = toml::parse(read_text(path, 1 << 20));
  } catch (const toml::parse_error& error) {
    refuse(path, error.source(), error.description());
  }
  std::vector<Waiver> waivers;
  for (const auto& [key, value] : root) {
    if (key != "waiver" || !value.is_array()) refuse(path, value.source(), "the file holds only [[waiver]] tables");
    for (const toml::node& node : *value.as_array()) waivers.push_back(read_waiver(path, node));
  }
  return waivers;
}
#else
std::vector<Waiver> read_waivers(const std::string& /*path*/) {
  throw std::runtime_error("this halfcheck was built without toml++, so it cannot read waivers");
}
#endif

void apply_waivers(const std::vector<Waiver>& waivers, verify::Report& report) {
  report.unused_waivers.clear();
  for (const Waiver& waiver : waivers) {
    const auto result = std::ranges::find(report.results, waiver.id, &Result::id);
    const std::string why = result == report.results.end() ? "the run has no such check" : why_unused(waiver, *result);
    if (!why.empty()) {
      report.unused_waivers.push_back(waiver.id + ": " + why);
      continue;
    }
    result->status = Status::waived;
    result->reason = waiver.reason;
  }
}

}  // namespace halfcheck::cli
