// Reads the TOML file of docs/gates.md.
#include <algorithm>
#include <charconv>

#include <fmt/format.h>
#include <toml++/toml.h>

#include "verify/report/gates/waivers.hpp"
#include "verify/report/hash.hpp"
#include "verify/system/errors.hpp"
#include "verify/system/files.hpp"
#include "verify/system/wording.hpp"

namespace halfcheck::verify {
namespace {

[[noreturn]] void refuse(const std::string& path, const toml::source_region& place, std::string_view cause) {
  throw UsageError(fmt::format("{}, line {}: {}", path, place.begin.line, cause));
}

Waiver read_waiver(const std::string& path, const toml::node& node) {
  const toml::table* table = node.as_table();
  if (table == nullptr) refuse(path, node.source(), "a waiver is a [[waiver]] table");
  for (const auto& [key, value] : *table) {
    if (!is_among(key.str(), {"id", "count", "digest", "reason", "inputs", "where"})) {
      refuse(path, value.source(),
             fmt::format(
                 "unknown key '{}'; a waiver has id, reason, and either where, or count, digest and perhaps inputs",
                 key.str()));
    }
  }
  const auto text = [&](const char* key) {
    std::string value = (*table)[key].value_exact<std::string>().value_or("");
    if (value.find_first_not_of(" \t\r\n") == std::string::npos)
      refuse(path, node.source(), fmt::format("the waiver needs its {}, in quotes", key));
    return value;
  };
  Waiver waiver;
  const bool names_inputs = table->contains("where");
  if (!names_inputs || table->contains("count")) {
    const std::int64_t count = (*table)["count"].value_exact<std::int64_t>().value_or(0);
    if (count <= 0) refuse(path, node.source(), "the waiver needs its count of mismatches, a whole number from 1 up");
    waiver.count = count;
  }
  const auto hash = [&](const char* key) {
    const std::string word = text(key);
    const char* end = word.data() + word.size();
    std::uint64_t value = 0;
    if (word.size() != 18 || !word.starts_with("0x") || std::from_chars(word.data() + 2, end, value, 16).ptr != end)
      refuse(path, node.source(), fmt::format("the value of {} is 0x and 16 hex digits, as in the report", key));
    return value;
  };
  waiver.id = text("id");
  if (!names_inputs || table->contains("digest")) waiver.digest = hash("digest");
  waiver.reason = text("reason");
  if (table->contains("inputs")) waiver.inputs = hash_text(hash("inputs"));
  try {
    if (names_inputs) waiver.where.emplace(text("where"));
  } catch (const std::invalid_argument& error) {
    refuse(path, table->at("where").source(), fmt::format("in where, {}", error.what()));
  }
  return waiver;
}

/// Where the string that opens at `at` ends. One that should not pass the end of its line stops there.
std::size_t end_of_string(std::string_view text, std::size_t at) {
  const char quote = text[at];
  const std::string mark(text.substr(at, 3) == std::string(3, quote) ? 3 : 1, quote);
  for (at += mark.size(); at < text.size() && text.substr(at, mark.size()) != mark; ++at) {
    if (text[at] == '\n' && mark.size() == 1) return at;
    if (text[at] == '\\' && quote == '"') ++at;
  }
  return mark.size() == 1 ? at + 1 : text.find_first_not_of(quote, at);
}

/// toml++ overflows the stack on a key of very many parts, and a waiver has no use for a dot outside its strings.
void refuse_dots(const std::string& path, std::string_view text) {
  for (std::size_t at = 0; (at = text.find_first_of("#\"'.", at)) != std::string_view::npos;) {
    if (text[at] == '.') {
      throw UsageError(fmt::format("{}, line {}: a waiver has no dotted key, and no fraction; text needs quotes", path,
                                   1 + std::ranges::count(text.substr(0, at), '\n')));
    }
    at = text[at] == '#' ? text.find('\n', at) : end_of_string(text, at);
  }
}

}  // namespace

std::vector<Waiver> read_waivers(const std::string& path) {
  const std::string text = read_text(path, 1 << 20);
  if (text.find('\0') != std::string::npos) throw UsageError(path + " is binary or UTF-16, and must be UTF-8");
  refuse_dots(path, text);
  toml::table root;
  try {
    root = toml::parse(text);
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

}  // namespace halfcheck::verify
