#include "verify/files/vectors/header.hpp"

#include <algorithm>
#include <cctype>
#include <string>
#include <vector>

#include <fmt/format.h>
#include "verify/numbers/text.hpp"
#include "verify/system/wording.hpp"

namespace halfcheck::verify {
namespace {

using Names = std::vector<std::string>;

/// In lower case and without quotes. A name may hold spaces, if something else parts the columns.
Names columns_of(std::string_view text) {
  const char* separators = text.find_first_of(",;\t") != std::string_view::npos ? ",;\t" : " ";
  Names names;
  for (std::size_t at = 0; (at = text.find_first_not_of(" \t,;\"", at)) != std::string_view::npos;) {
    const std::size_t end = std::min(text.find_first_of(separators, at), text.size());
    std::string& name = names.emplace_back(text.substr(at, end - at));
    name.erase(name.find_last_not_of(" \"") + 1);
    for (char& letter : name) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    at = end;
  }
  return names;
}

bool is_hex(const std::string& name) { return name.find_first_not_of("0123456789abcdef") == std::string::npos; }

/// A number in any spelling, or the `xxxx` of a simulator that has none.
bool may_be_value(const std::string& name) {
  const std::string word = name.substr(0, name.find(' '));
  return word.find_first_of("0123456789+-.") == 0 ||
         (word.size() >= 4 && word.find_first_not_of("0123456789abcdefxz") == std::string::npos) ||
         is_among(word, {"inf", "infinity", "nan"});
}

bool names_result(const std::string& name) {
  return is_among(name, {"result", "res", "out", "output", "sum", "product", "got", "actual", "expected", "want"});
}

bool names_flags(const std::string& name) {
  return is_among(name, {"f", "fl", "fe", "status", "fpsr", "fcsr", "mxcsr"}) ||
         name.find("flag") != std::string::npos || name.starts_with("exc");
}

/// As `in2,in1` or `rhs,lhs`.
bool are_reversed(const std::string& first, const std::string& second) {
  const auto stem = [](const std::string& name) { return name.substr(0, name.find_last_not_of("0123456789abc") + 1); };
  return (stem(first) == stem(second) && !stem(first).empty() && first.size() == second.size() && first > second) ||
         is_among(first, {"rhs", "right", "divisor", "denominator", "subtrahend"}) || (first == "y" && second == "x");
}

/// pandas leaves the column of its index without a name.
void refuse_index(const Lines& lines) {
  const std::string_view text = lines.text();
  if (text.find_first_of(",;") == text.find_first_not_of(" \""))
    lines.refuse("column 1 of the header has no name, as an index has none; leave that column out");
}

void require_order(const Names& names, std::size_t arity, const Lines& lines) {
  refuse_index(lines);
  for (std::size_t k = 0; k < names.size(); ++k) {
    const std::string& name = names[k];
    const bool is_other_operand =
        k < arity && arity > 1 && is_among(name, {"a", "b", "c"}) && static_cast<std::size_t>(name[0] - 'a') != k;
    const bool is_early = (k < arity && is_among(name, {"index", "id"})) || (k <= arity && name == "flags");
    // A second result, as in `ref,dut`, would be passed over as flags.
    const bool is_stranger = k == arity + 1 && names.size() == k + 1 && !names_flags(name);
    const bool is_reversed = k + 1 < arity && are_reversed(name, names[k + 1]);
    if ((k != arity && names_result(name)) || is_early || is_other_operand || is_stranger || is_reversed) {
      lines.refuse(fmt::format(
          "the header has '{}' in column {}; the columns must be the {}, one result and optional flags, in that order",
          name, k + 1, arity == 1 ? "operand" : "operands"));
    }
  }
}

/// As `a0`, `b_15` or `a[3]`. With four hex digits it is a value.
bool names_element(const std::string& name) {
  return name.size() > 1 && name.find_first_of("ab") == 0 && !may_be_value(name) &&
         name.find_first_not_of("0123456789_[]", 1) == std::string::npos;
}

Header header_of_dot_product(const Names& names, std::size_t depth, const Lines& lines) {
  const bool has_words = !std::ranges::all_of(names, is_hex);
  const auto elements = static_cast<std::size_t>(std::ranges::count_if(names, names_element));
  if (!has_words && (elements != 2 * depth || std::ranges::count(names, "c") != 1)) return Header::none;
  if (names.size() > 2 * depth) refuse_index(lines);
  for (std::size_t k = 0; k < names.size() && names.size() > 2 * depth; ++k) {
    const std::string& name = names[k];
    const bool is_misplaced = names_element(name)
                                  ? k / depth != static_cast<std::size_t>(name[0] - 'a')
                                  : (name == "c" && k != 2 * depth) || (names_result(name) && k <= 2 * depth);
    if (!is_misplaced) continue;
    lines.refuse(fmt::format(
        "the header has '{}' in column {}; the columns must be all of a, all of b, c and the result, in that order",
        name, k + 1));
  }
  return Header::words;  // `a0` to `b15` are hex too, but no vector is like that
}

}  // namespace

Header header_in(const Lines& lines, const Columns& columns) {
  const std::size_t arity = columns.arity();
  const Names names = columns_of(lines.text());
  Names types;
  Names numbers;
  for (std::size_t k = 0; k <= arity; ++k) types.push_back(name_of(columns.type_of(k)));
  while (numbers.size() < std::max(names.size(), arity + 1)) numbers.push_back(std::to_string(numbers.size()));
  if (names == types) return std::ranges::all_of(names, is_hex) ? Header::letters : Header::words;
  if (names == numbers && lines.text().find_first_of(",;") != std::string_view::npos) {
    lines.refuse(
        "it is ambiguous: it may be a vector, or the numbers that pandas gives to columns. Remove it, or start its "
        "fields with 0x");
  }
  if (names.empty() || std::ranges::any_of(names, may_be_value)) return Header::none;
  if (columns.depth != 0) return header_of_dot_product(names, columns.depth, lines);
  if (!std::ranges::all_of(names, is_hex)) {
    if (names.size() <= arity) return Header::title;
    require_order(names, arity, lines);
    return Header::words;
  }
  const Names operands{"a", "b", "c"};
  const bool has_letters =
      names.size() > arity &&
      std::is_permutation(names.begin(), names.begin() + static_cast<std::ptrdiff_t>(arity), operands.begin()) &&
      names[arity].find_first_of("0123456789") == std::string::npos && std::ranges::count(names, names[arity]) == 1;
  if (has_letters) require_order(names, arity, lines);
  return has_letters ? Header::letters : Header::none;
}

}  // namespace halfcheck::verify
