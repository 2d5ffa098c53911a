#include "verify/files/npy/header.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <limits>
#include <string>

#include <fmt/format.h>

namespace halfcheck::verify {
namespace {

constexpr std::size_t most_dimensions = 64;  // NumPy's own limit
constexpr std::size_t longest_quote = 40;

/// The tokens of a Python literal, as far as NumPy's headers use them.
class Literal {
 public:
  explicit Literal(std::string_view text) : rest_(text) {}

  bool at_end() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    return rest_.empty();
  }

  bool take(std::string_view token) {
    if (at_end() || !rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!take(token)) refuse(fmt::format("'{}'", token));
  }

  std::string_view string() {
    const char quote = take("\"") ? '"' : '\'';
    if (quote == '\'' && !take("'")) refuse("a quoted string");
    const std::size_t length = rest_.find(quote);
    if (length == std::string_view::npos) refuse("a closing quote");
    const std::string_view content = rest_.substr(0, length);
    rest_.remove_prefix(length + 1);
    return content;
  }

  bool boolean() {
    if (take("True")) return true;
    if (!take("False")) refuse("True or False");
    return false;
  }

  std::size_t extent() {
    if (at_end()) refuse("a dimension");
    std::size_t value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error == std::errc::result_out_of_range) throw NpyError("its header claims a dimension too large for any file");
    if (error != std::errc()) refuse("a dimension");
    rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
    take("L");  // Python 2 wrote long integers so
    return value;
  }

  [[noreturn]] void refuse(std::string_view wanted) const {
    throw NpyError(fmt::format("its header is malformed: expected {} {}", wanted,
                               rest_.empty() ? "at its end" : "at " + std::string(rest_.substr(0, longest_quote))));
  }

 private:
  std::string_view rest_;
};

bool is_native_to_numpy(Type type) { return !type.is_floating() || row_of(type.format).is_native_to_numpy; }

std::string code_of(Type type) {
  const char letter = std::string_view("fiub").at(static_cast<std::size_t>(type.kind));
  return fmt::format("{}{}", is_native_to_numpy(type) ? letter : 'u', type.bytes());
}

void read_type(Literal& literal, NpyHeader& header) {
  if (literal.take("[")) throw NpyError("it holds a structured array; save each field as a plain array");
  const std::string_view descr = literal.string();
  const bool has_order = descr.find_first_of("<>=|") == 0;
  const std::string_view code = descr.substr(has_order ? 1 : 0);
  if (code.starts_with('O')) throw NpyError("it holds an object array, which is pickled Python rather than numbers");

  for (const Type type : all_types()) {
    if (!is_native_to_numpy(type) ||
        code_of(type) != (code == "V2" ? "u2" : (code == "V1" || code == "f1" ? "u1" : code)))
      continue;
    header.type = type;
    header.swapped = descr.starts_with(std::endian::native == std::endian::little ? '>' : '<');
    return;
  }
  throw NpyError(fmt::format("its element type '{}' is not float16, float32, float64 or an integer type",
                             descr.substr(0, longest_quote)));
}

std::vector<std::size_t> read_shape(Literal& literal) {
  std::vector<std::size_t> shape;
  literal.expect("(");
  while (!literal.take(")")) {
    shape.push_back(literal.extent());
    if (literal.take(",")) continue;
    literal.expect(")");
    break;
  }
  return shape;
}

}  // namespace

/// Extents of zero are left out of the limit, so that no partial product of the shape can overflow either.
std::size_t count_of(const NpyHeader& header) {
  if (header.shape.size() > most_dimensions)
    throw NpyError(fmt::format("it has more than {} dimensions", most_dimensions));
  std::size_t room = std::numeric_limits<std::ptrdiff_t>::max() / header.type.bytes();
  std::size_t count = 1;
  for (const std::size_t extent : header.shape) {
    if (extent > room) throw NpyError("its header claims a shape too large for any file");
    room /= std::max<std::size_t>(extent, 1);
    count *= extent;
  }
  return count;
}

NpyHeader parse_npy_header(std::string_view text) {
  NpyHeader header;
  std::vector<std::string_view> missing{"descr", "fortran_order", "shape"};
  Literal literal(text);
  literal.expect("{");
  while (!literal.take("}")) {
    const std::string_view key = literal.string();
    if (std::erase(missing, key) == 0) {
      throw NpyError(fmt::format("its header has an unknown or repeated key '{}'", key.substr(0, longest_quote)));
    }
    literal.expect(":");
    if (key == "descr") read_type(literal, header);
    if (key == "fortran_order") header.fortran_order = literal.boolean();
    if (key == "shape") header.shape = read_shape(literal);
    if (literal.take(",")) continue;
    literal.expect("}");
    break;
  }
  if (!literal.at_end()) literal.refuse("nothing more");
  if (!missing.empty()) throw NpyError(fmt::format("its header lacks '{}'", missing.front()));
  header.count = count_of(header);
  return header;
}

std::string npy_descr(Type type) {
  const char order = std::endian::native == std::endian::little ? '<' : '>';
  return (type.bytes() == 1 ? '|' : order) + code_of(type);
}

}  // namespace halfcheck::verify
