#include "verify/report/wording.hpp"

#include <fmt/format.h>

namespace halfcheck::verify {

std::string printable(std::string_view text) {
  std::string shown;
  for (const char letter : text) {
    const auto code = static_cast<unsigned char>(letter);
    shown += code < 0x20 || code == 0x7f ? fmt::format("\\x{:02x}", code) : std::string(1, letter);
  }
  return shown;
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

std::string shell_command(const std::vector<std::string>& arguments) {
  std::string command = "halfcheck";
  for (const std::string& argument : arguments) command.append(" ").append(shell_word(argument));
  return command;
}

std::string grouped(std::uint64_t count) {
  return count < 1000 ? std::to_string(count) : fmt::format("{},{:03}", grouped(count / 1000), count % 1000);
}

}  // namespace halfcheck::verify
