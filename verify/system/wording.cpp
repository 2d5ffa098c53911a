#include "verify/system/wording.hpp"

#include <vector>

#include <fmt/format.h>
#include <boost/algorithm/string/finder.hpp>
#include <boost/algorithm/string/iter_find.hpp>

namespace halfcheck::verify {

namespace {

/// The bytes of a leading character that a terminal would obey: a control, or one that reorders text. Or 0.
std::size_t control_size(std::string_view text) {
  const auto starts_between = [&](std::string_view low, std::string_view high) {
    const std::string_view start = text.substr(0, low.size());
    return start >= low && start <= high;
  };
  if (static_cast<unsigned char>(text.front()) < 0x20 || text.front() == 0x7f) return 1;
  if (starts_between("\xc2\x80", "\xc2\x9f")) return 2;
  // NOLINTNEXTLINE(misc-misleading-bidirectional): they are spelt out
  return starts_between("\xe2\x80\xaa", "\xe2\x80\xae") || starts_between("\xe2\x81\xa6", "\xe2\x81\xa9") ? 3 : 0;
}

}  // namespace

std::string printable(std::string_view text) {
  std::string shown;
  for (std::size_t to_spell = 0; !text.empty(); text.remove_prefix(1)) {
    if (to_spell == 0) to_spell = control_size(text);
    if (to_spell == 0) {
      shown += text.front();
    } else {
      shown += fmt::format("\\x{:02x}", static_cast<unsigned char>(text.front()));
      --to_spell;
    }
  }
  return shown;
}

std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
  std::string changed;
  for (std::size_t at = 0; (at = text.find(from)) != std::string_view::npos; text.remove_prefix(at + from.size())) {
    changed.append(text.substr(0, at)).append(to);
  }
  return changed.append(text);
}

std::string shell_word(std::string_view text) {
  constexpr std::string_view plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:";
  if (!text.empty() && text.find_first_not_of(plain) == std::string_view::npos) return std::string(text);
  if (printable(text) != text) {
    // Spelt out within plain quotes, a control character would come back as four others.
    std::string escaped;
    for (const char letter : text) escaped.append(letter == '\\' || letter == '\'' ? "\\" : "").push_back(letter);
    return fmt::format("$'{}'", printable(escaped));
  }
  std::string word = "'";
  for (const char letter : text) word += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  return word + "'";
}

void add_if_new(std::string& values, const std::string& value) {
  std::vector<std::string> parts;
  boost::iter_split(parts, value, boost::first_finder(" | "));
  for (const std::string& part : parts) {
    if (!part.empty() && (" | " + values + " | ").find(" | " + part + " | ") == std::string::npos)
      values += (values.empty() ? "" : " | ") + part;
  }
}

std::string grouped(std::uint64_t count) {
  return count < 1000 ? std::to_string(count) : fmt::format("{},{:03}", grouped(count / 1000), count % 1000);
}

}  // namespace halfcheck::verify
