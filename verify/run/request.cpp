#include "verify/run/request.hpp"

#include <charconv>
#include <limits>

#include <fmt/format.h>

#include "verify/system/names.hpp"

namespace halfcheck::verify {
namespace {

std::optional<std::uint64_t> whole_number(std::string_view text) {
  const bool hex = text.starts_with("0x");
  if (hex) text.remove_prefix(2);
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, hex ? 16 : 10);
  return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

}  // namespace

std::uint64_t parse_count(std::string_view option, const std::string& text, std::uint64_t least, std::uint64_t most) {
  const std::optional<std::uint64_t> value = whole_number(text);
  if (value && *value >= least && *value <= most) return *value;
  throw UsageError(fmt::format("{} takes a whole number from {} to {}, not '{}'", option, least, most, text));
}

Level parse_level(const std::string& text) {
  return choose("level", text, std::array{Level::quick, Level::full, Level::deep});
}

int parse_threads(Syntax syntax, const std::string& text) {
  return static_cast<int>(parse_count(spell(syntax, "threads"), text, 1, 1024));
}

std::uint64_t parse_seed(Syntax syntax, const std::string& text) {
  return parse_count(spell(syntax, "seed"), text, 0, UINT64_MAX);
}

std::string parse_name(const std::string& text) {
  constexpr std::string_view letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.-";
  if (!text.empty() && text.find_first_not_of(letters) == std::string::npos) return text;
  throw UsageError(fmt::format("a name is made of ASCII letters, digits, '_', '.' and '-', and '{}' is not", text));
}

DeviceChoice parse_device(const std::string& text) {
  if (text == "auto") return {};
  if (text == "cpu" || text == "cuda") return {text == "cpu" ? Target::cpu : Target::cuda};
  const std::optional<std::uint64_t> ordinal = text.starts_with("cuda:") ? whole_number(text.substr(5)) : std::nullopt;
  if (ordinal && *ordinal <= std::numeric_limits<int>::max()) return {Target::cuda, static_cast<int>(*ordinal)};
  throw UsageError(fmt::format("unknown device '{}'; valid: auto, cpu, cuda or cuda:N", text));
}

std::string DeviceChoice::text() const {
  return ordinal ? fmt::format("cuda:{}", *ordinal) : std::string(target ? name_of(*target) : "auto");
}

Device DeviceChoice::find() const {
  if (target == Target::cpu) return {.problem = "--device cpu was given"};
  Device device = find_device(ordinal.value_or(local_rank.value_or(0)));
  if (!ordinal && local_rank && device.state == Device::State::no_such_ordinal)
    device = find_device(*local_rank % device.count);
  if (device.state != Device::State::no_such_ordinal) return device;
  std::vector<std::string> valid;
  valid.reserve(device.count);
  for (int i = 0; i < device.count; ++i) valid.push_back(fmt::format("cuda:{}", i));
  throw unknown("device", text(), valid);
}

}  // namespace halfcheck::verify
