#include "verify/report/gates/condition.hpp"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdlib>
#include <map>
#include <sstream>
#include <stdexcept>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <boost/algorithm/string.hpp>

#include "verify/system/wording.hpp"

namespace halfcheck::verify {
namespace {

using Test = std::function<bool(const OperandSpan&)>;
using Words = std::vector<std::string>;

constexpr std::size_t most_letters = 1000;

[[noreturn]] void refuse(const Words& words) {
  throw std::invalid_argument(
      fmt::format("'{}' is not a condition such as 'a is -inf', 'b is not finite', 'a is 0.5' or '|a| < 0x1p-14'",
                  fmt::join(words, " ")));
}

std::optional<double> number_in(const std::string& word) {
  if (word.find("0x") != std::string::npos && word.find('p') == std::string::npos) {
    throw std::invalid_argument(
        fmt::format("'{}' may be a bit pattern, which is not a condition; write the value, as in 0x1p-14", word));
  }
  char* end = nullptr;
  errno = 0;
  const double value = std::strtod(word.c_str(), &end);
  const bool is_out_of_range = errno == ERANGE && (value == 0 || std::isinf(value));
  if (end != word.c_str() + word.size() || std::isnan(value) || is_out_of_range) return std::nullopt;
  return value;
}

/// It holds for every value of a span or for none. Without a sign it takes both.
Test class_test(std::string_view word) {
  using enum PatternClass;
  static const std::map<std::string_view, std::vector<PatternClass>> classes{
      {"nan", {nan}}, {"inf", {infinity}},        {"infinite", {infinity}}, {"zero", {zero}},
      {"0", {zero}},  {"subnormal", {subnormal}}, {"normal", {normal}},     {"finite", {zero, subnormal, normal}}};
  const bool has_sign = word.starts_with('-') || word.starts_with('+');
  const auto found = classes.find(word.substr(has_sign ? 1 : 0));
  if (found == classes.end() || (has_sign && found->first == "nan")) return nullptr;
  return [has_sign, is_negative = word.starts_with('-'), kinds = found->second](const OperandSpan& span) {
    return std::ranges::count(kinds, span.kind) != 0 && (!has_sign || std::signbit(span.low) == is_negative);
  };
}

/// What holds at both ends of a span holds between them.
Test comparison_test(const std::string& relation, double limit, bool of_magnitude) {
  static const std::map<std::string_view, std::function<bool(double, double)>> relations{
      {"<", std::less{}},           {"<=", std::less_equal{}}, {">", std::greater{}},
      {">=", std::greater_equal{}}, {"==", std::equal_to{}},   {"is", std::equal_to{}}};
  const auto found = relations.find(relation);
  if (found == relations.end()) return nullptr;
  return [=, holds = found->second](const OperandSpan& span) {
    const auto holds_at = [&](double value) { return holds(of_magnitude ? std::abs(value) : value, limit); };
    return span.kind != PatternClass::nan && holds_at(span.low) && holds_at(span.high);
  };
}

Test test_of(const Words& words, bool of_magnitude) {
  Test of_class = of_magnitude || words[1] != "is" ? nullptr : class_test(words.back());
  if (words.size() == 4 && words[2] == "not" && of_class) return std::not_fn(of_class);
  if (words.size() != 3) return nullptr;
  if (of_class) return of_class;
  const std::optional<double> limit = number_in(words[2]);
  // "is -0.0" would take the other zero too.
  if (limit == 0 && words[1] == "is") return class_test(words[2].substr(0, words[2].find_first_not_of("+-")) + "0");
  return limit ? comparison_test(words[1], *limit, of_magnitude) : nullptr;
}

std::function<bool(const InputBox&)> clause_of(const Words& words) {
  if (words.size() < 3 || !is_among(words[0], {"a", "b", "c", "|a|", "|b|", "|c|"})) refuse(words);
  const bool of_magnitude = words[0].size() == 3;
  const Test test = test_of(words, of_magnitude);
  if (!test) refuse(words);
  return [test, operand = static_cast<std::size_t>(words[0][of_magnitude ? 1 : 0] - 'a')](const InputBox& box) {
    return operand < box.size() && test(box[operand]);
  };
}

}  // namespace

Condition::Condition(const std::string& text) {
  if (text.size() > most_letters) throw std::invalid_argument(fmt::format("it has over {} bytes", most_letters));
  std::string plain = boost::to_lower_copy(replaced(text, "\u2212", "-"), std::locale::classic());
  for (const std::string sign : {"<", ">", "=="}) plain = replaced(plain, sign, fmt::format(" {} ", sign));
  std::istringstream words(replaced(replaced(plain, "< =", "<= "), "> =", ">= ") + " and");
  Words clause;
  for (std::string word; words >> word;) {
    if (word != "and" && word != "or") {
      if (word != "where" || !clause.empty()) clause.push_back(word);
      continue;
    }
    alternatives_.back().push_back(clause_of(clause));
    clause.clear();
    if (word == "or") alternatives_.emplace_back();
  }
}

bool Condition::covers(const InputBox& box) const {
  return std::ranges::any_of(alternatives_, [&](const auto& clauses) {
    return std::ranges::all_of(clauses, [&](const auto& holds) { return holds(box); });
  });
}

std::string describe(const InputBox& box) {
  Words clauses;
  for (const auto& [kind, low, high] : box) {
    const char name = static_cast<char>('a' + clauses.size());
    if (kind == PatternClass::nan) {
      clauses.push_back(fmt::format("{} is nan", name));
    } else if (kind == PatternClass::zero || kind == PatternClass::infinity) {
      clauses.push_back(fmt::format("{} is {:+}", name, low));
    } else {
      clauses.push_back(low == high ? fmt::format("{} is {}", name, low)
                                    : fmt::format("{0} >= {1} and {0} <= {2}", name, low, high));
    }
  }
  return fmt::format("{}", fmt::join(clauses, " and "));
}

}  // namespace halfcheck::verify
