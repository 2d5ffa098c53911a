#include "verify/files/vectors/vector.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

#include <fmt/format.h>
#include <boost/container/static_vector.hpp>

#include "verify/files/vectors/header.hpp"
#include "verify/numbers/text.hpp"
#include "verify/run/check.hpp"

namespace halfcheck::verify {

/// The first fields of a line, and the number of them all. Quotes count as spaces, so they may enclose a field or a
/// whole line.
struct VectorParser::Fields {
  boost::container::static_vector<std::string_view, Columns::most> words;
  std::size_t count = 0;
  std::string_view last{};

  static char other_of(char delimiter) { return delimiter == ',' ? ';' : ','; }

  explicit Fields(const Lines& lines) {
    const std::string_view text = lines.text();
    const auto is_separator = [](char c) { return c == ' ' || c == '\t' || c == ',' || c == ';' || c == '"'; };
    std::size_t delimiters = 1;
    char delimiter = 0;
    bool in_quotes = false;
    for (std::size_t at = 0; at < text.size();) {
      const char letter = text[at];
      if (letter == ',' || letter == ';') {
        if (std::exchange(delimiter, letter) == other_of(letter))
          lines.refuse("it has both commas and semicolons, as decimals with a comma do; the fields must be hex bits");
        ++delimiters;
      } else if (letter == '"') {
        if (in_quotes && text[at - 1] == '"') delimiters = 2;
        in_quotes = !in_quotes;
      }
      const std::size_t start = at++;
      if (is_separator(letter)) continue;
      // To pass over an empty field would take the flags for the result.
      if (delimiters > 1) lines.refuse(fmt::format("field {} is empty", count + 1));
      while (at < text.size() && !is_separator(text[at])) ++at;
      last = text.substr(start, at - start);
      if (count < Columns::most) words.push_back(last);
      ++count;
      delimiters = 0;
    }
    if (in_quotes) lines.refuse("a quote is not closed, so the line may be cut short");
  }
};

namespace {

std::string_view without_prefix(std::string_view word) {
  return word.substr(word.starts_with("0x") || word.starts_with("0X") ? 2 : 0);
}

/// As a person would write one: 0, 12 or 1e5, but not 012.
bool may_be_decimal(std::string_view word, bool is_short) {
  const std::size_t other = word.find_first_not_of("0123456789");
  const bool has_exponent = is_short && other != 0 && other < word.size() - 1 && (word[other] | ' ') == 'e' &&
                            word.find_first_not_of("0123456789", other + 1) == std::string_view::npos;
  return (other == std::string_view::npos || has_exponent) && (word.size() == 1 || word.front() != '0');
}

/// `role` is for a message. A field may leave out leading zeros, but not have more digits than its type: a file of
/// floats must not pass for one of halves.
std::uint64_t parse_field(std::string_view word, int bits, const char* role, const Lines& lines) {
  const std::string_view digits = without_prefix(word);
  const std::string_view shown = word.substr(0, 40);
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, 16);
  if (error == std::errc::invalid_argument || end != digits.end()) {
    lines.refuse(fmt::format(
        "'{}' is not a hex number{}", shown,
        word.find_first_of(".-") == std::string_view::npos ? "" : "; the fields are bits, such as 3c00 for 1.0"));
  }
  const auto most = static_cast<std::size_t>(std::max(bits / 4, 2));
  if (digits.size() > most) lines.refuse(fmt::format("'{}' has more than the {} hex digits of {}", shown, most, role));
  if (bits < 8 && value >> bits != 0)
    lines.refuse(fmt::format("'{}' has more than the {} bits of {}; a field holds one value", shown, bits, role));
  return value;
}

}  // namespace

bool VectorParser::skips_header(const Lines& lines) {
  // Files that were joined repeat it.
  if (count_ != 0) return !header_.empty() && lines.text() == header_;
  const Header header = header_in(lines, *columns_);
  if (header == Header::none) return false;
  if (header == Header::letters && has_names_) {
    notes_.push_back(fmt::format("line {} was taken for a vector, since a header comes before it", lines.number()));
    return false;
  }
  header_ = lines.text();
  has_names_ = has_names_ || header != Header::title;
  if (header == Header::letters)
    notes_.push_back(fmt::format("line {} was taken for a header, although it is also hex", lines.number()));
  return true;
}

std::size_t VectorParser::digits_of(std::size_t field) const {
  if (field > columns_->arity()) return 2;
  return columns_->type_of(field) == Bool::type ? 1 : 2 * columns_->type_of(field).bytes();
}

void VectorParser::require_count(std::size_t count, const Lines& lines) const {
  const std::size_t arity = columns_->arity();
  const std::size_t depth = columns_->depth;
  if (count == arity + 1 || (count == arity + 2 && depth == 0)) return;
  const std::string wanted =
      depth != 0 ? fmt::format("{0} of a, {0} of b, c and a result", depth)
                 : fmt::format("{} operand{}, a result and optional flags", arity, arity == 1 ? "" : "s");
  lines.refuse(fmt::format("it has {} field{}, and {} takes {}{}", count, count == 1 ? "" : "s", columns_->operation,
                           wanted, lines.is_finished() || count > arity ? "" : "; the file may be cut short"));
}

void VectorParser::refuse_if_cut(const Fields& fields, const Lines& lines) {
  const std::string_view digits = without_prefix(fields.last);
  const bool may_go_on = lines.text().ends_with(fields.last) && digits.size() < digits_of(fields.count - 1);
  const bool is_shorter =
      count_ != 0 && (lines.text().size() < shortest_line_ || fields.last.size() < shortest_last_field_);
  const bool is_padded = digits.size() > 1 && digits.front() == '0' && fields.count <= columns_->arity() + 1;
  if ((count_ != 0 && fields.count < fewest_fields_) || (may_go_on && (is_shorter || is_padded)))
    lines.refuse(
        "the file may be cut short: its last line is shorter than a whole one, and has no line end. If it is whole, "
        "add one");
  if (may_go_on && fields.count == columns_->arity() + 1)
    notes_.push_back(
        fmt::format("line {} has no line end, and its result is short; it was taken to be whole", lines.number()));
}

void VectorParser::remember(const Fields& fields, const Lines& lines) {
  ++count_;
  fewest_fields_ = std::min(fewest_fields_, fields.count);
  shortest_line_ = std::min(shortest_line_, lines.text().size());
  shortest_last_field_ = std::min(shortest_last_field_, fields.last.size());
  const std::size_t arity = columns_->arity();
  for (std::size_t k = 0; k < fields.count && all_decimal_; ++k) {
    const std::string_view word = fields.words.at(k);
    const bool is_short = word.size() < std::max<std::size_t>(digits_of(k), 2);
    all_decimal_ = may_be_decimal(word, is_short);
    all_short_ = all_short_ && (is_short || k > arity);
    has_short_operand_ = has_short_operand_ || (is_short && k < arity && word != "0");
  }
}

void VectorParser::refuse_if_decimal(const Lines& lines) const {
  if (!all_decimal_ || !(all_short_ || has_short_operand_)) return;
  throw UsageError(lines.name() +
                   " is ambiguous: every field may be a decimal, and fields are read as hex bits, such as "
                   "3c00 for 1.0. If they are bits, pad them with zeros or start them with 0x");
}

std::optional<Row> VectorParser::parse(const Lines& lines) {
  if (skips_header(lines)) return std::nullopt;
  const Fields fields(lines);
  if (fields.count == 0) return std::nullopt;
  require_count(fields.count, lines);
  const std::size_t arity = columns_->arity();
  for (std::size_t k = 0; k < arity; ++k)
    operands_[k] = parse_field(fields.words.at(k), columns_->operands[k].bits, "an operand", lines);
  const Row row{operands_, parse_field(fields.words.at(arity), columns_->result.bits, "the result", lines),
                lines.number()};
  if (!lines.is_finished()) refuse_if_cut(fields, lines);
  const std::size_t length = fields.words.at(arity).size();
  if (fields.count == arity + 2) {
    parse_field(fields.words.at(arity + 1), 8, "the exception flags", lines);
    result_length_ = length;
    flags_length_ = fields.words.at(arity + 1).size();
  } else if (length == flags_length_ && length != result_length_) {
    lines.refuse("a field seems to be missing: the last one looks like the flags of the lines before it");
  }
  remember(fields, lines);
  return row;
}

}  // namespace halfcheck::verify
