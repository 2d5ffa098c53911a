#include "verify/vectors/vector.hpp"

#include <array>
#include <charconv>

#include <fmt/format.h>

#include "verify/numbers/text.hpp"

namespace halfcheck::verify {
namespace {

/// The first fields of a line, and the number of them all.
struct Fields {
  std::array<std::string_view, 5> words{};
  std::size_t count = 0;
};

bool is_separator(char letter) { return letter == ' ' || letter == '\t' || letter == ','; }

Fields split(const Lines& lines) {
  const std::string_view text = lines.text();
  Fields fields;
  std::size_t commas = 1;
  for (std::size_t at = 0; at < text.size();) {
    if (is_separator(text[at])) {
      commas += text[at++] == ',' ? 1 : 0;
      continue;
    }
    // To pass over an empty field would take the flags for the result.
    if (commas > 1) lines.refuse(fmt::format("field {} is empty", fields.count + 1));
    const std::size_t start = at;
    while (at < text.size() && !is_separator(text[at])) ++at;
    if (fields.count < fields.words.size()) fields.words.at(fields.count) = text.substr(start, at - start);
    ++fields.count;
    commas = 0;
  }
  return fields;
}

/// `role` is for a message. A field may leave out leading zeros, but not have more digits than its type: a file of
/// floats must not pass for one of halves.
std::uint64_t parse_field(std::string_view word, int bits, const char* role, const Lines& lines) {
  const std::string_view digits = word.substr(word.starts_with("0x") || word.starts_with("0X") ? 2 : 0);
  const std::string_view shown = word.substr(0, 40);
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, 16);
  if (error == std::errc::invalid_argument || end != digits.end()) {
    lines.refuse(fmt::format("'{}' is not a hex number", shown));
  }
  if (digits.size() * 4 > static_cast<std::size_t>(bits)) {
    lines.refuse(fmt::format("'{}' has more than the {} hex digits of {}", shown, bits / 4, role));
  }
  return value;
}

}  // namespace

std::optional<Vector> VectorParser::parse(const Lines& lines) {
  const Operation& operation = *operation_;
  const Fields fields = split(lines);
  if (fields.count == 0) return std::nullopt;
  const Signature& signature = operation.signature;
  const std::size_t arity = signature.arity;
  if (fields.count != arity + 1 && fields.count != arity + 2) {
    lines.refuse(fmt::format("it has {} field{}, and {} takes {} operand{}, a result and optional flags", fields.count,
                             fields.count == 1 ? "" : "s", operation.name, arity, arity == 1 ? "" : "s"));
  }
  Vector vector{.line = lines.number()};
  for (std::size_t k = 0; k < arity; ++k) {
    const int bits = signature.operands.at(k).bits;
    vector.input |= parse_field(fields.words.at(k), bits, "an operand", lines) << signature.shift(k);
  }
  vector.result = parse_field(fields.words.at(arity), signature.result.bits, "the result", lines);
  const std::size_t length = fields.words.at(arity).size();
  if (fields.count == arity + 2) {
    parse_field(fields.words.at(arity + 1), 8, "the exception flags", lines);
    result_length_ = length;
    flags_length_ = fields.words.at(arity + 1).size();
  } else if (length == flags_length_ && length != result_length_) {
    lines.refuse("a field seems to be missing: the last one looks like the flags of the lines before it");
  }
  return vector;
}

}  // namespace halfcheck::verify
