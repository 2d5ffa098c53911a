#include "tools/python/binding/keywords.hpp"

#include <algorithm>
#include <cctype>
#include <string_view>

#include "verify/run/settings.hpp"

namespace halfcheck::python {
namespace {

bool is_option(std::string_view word) {
  return word == "--threads" || word == "--seed" ||
         std::ranges::count(cli::operation_option_list(), word, &cli::OperationOption::name) != 0;
}

/// The word at `at`, if it is a value that the option takes.
std::string argument_at(const std::string& text, std::size_t at, std::string_view option) {
  std::string word = text.substr(at, text.find(' ', at) - at);
  if (word.empty() || std::isdigit(static_cast<unsigned char>(word.front())) != 0) return word;
  const auto found = std::ranges::find(cli::operation_option_list(), option, &cli::OperationOption::name);
  const bool takes_word = found != cli::operation_option_list().end() &&
                          (option == "--rounding" || found->placeholder.find(word) != std::string_view::npos);
  return takes_word ? word : "";
}

std::string respelt(const std::string& text, bool with_values) {
  std::string done;
  std::size_t from = 0;
  for (std::size_t at = 0; (at = text.find("--", from)) != std::string::npos;) {
    done += text.substr(from, at - from);
    from = std::min(text.find_first_not_of("abcdefghijklmnopqrstuvwxyz-", at), text.size());
    const std::string option = text.substr(at, from - at);
    if (!is_option(option)) {
      done += option;
      continue;
    }
    std::string keyword = option.substr(2);
    std::ranges::replace(keyword, '-', '_');
    done += keyword;
    const std::string value = with_values && text[from] == ' ' ? argument_at(text, from + 1, option) : "";
    if (value.empty()) continue;
    done += std::isdigit(static_cast<unsigned char>(value.front())) != 0 ? "=" + value : "='" + value + "'";
    from += 1 + value.size();
    if (text.compare(from, 3, " --") == 0) done += ',';
  }
  return done + text.substr(from);
}

}  // namespace

std::string option_for(std::string keyword) {
  std::ranges::replace(keyword, '_', '-');
  return "--" + keyword;
}

std::string with_keywords(const std::string& text) {
  return respelt(text.substr(0, text.find("; see halfcheck judge --help")), false);
}

std::string with_arguments(const std::string& text) { return respelt(text, true); }

}  // namespace halfcheck::python
