#include "verify/numbers/parse.hpp"

#include <bit>
#include <cctype>
#include <charconv>
#include <cstdlib>
#include <stdexcept>
#include <string_view>

#include <fmt/format.h>

#include "verify/numbers/exact.hpp"
#include "verify/numbers/text.hpp"
#include "verify/numbers/value.hpp"
#include "verify/system/host_mode.hpp"

namespace halfcheck::verify {
namespace {

[[noreturn]] void refuse(Type type, const std::string& text, std::string_view why) {
  throw std::invalid_argument(fmt::format("'{}' is not a valid {}: {}", text, name_of(type), why));
}

std::uint64_t read_digits(Type type, const std::string& text, std::size_t skip, int base, std::uint64_t most) {
  std::uint64_t value = 0;
  const char* last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data() + skip, last, value, base);
  if (end != last || error == std::errc::invalid_argument)
    refuse(type, text, base == 16 ? "bad hex digits" : "not a whole number");
  if (error != std::errc() || value > most) refuse(type, text, base == 16 ? "too many bits" : "out of range");
  return value;
}

double read_double(Type type, const std::string& text, HostMode mode) {
  const HostModeScope scope(mode);
  char* end = nullptr;
  const double value = std::strtod(text.c_str(), &end);
  if (text.empty() || std::isspace(static_cast<unsigned char>(text[0])) != 0 || end != text.data() + text.size()) {
    refuse(type, text, "give bits, as in 0x3c00, or a value, as in 1.5");
  }
  return value;
}

ParsedNumber read_value(Type type, const std::string& text) {
  const auto below = std::bit_cast<std::uint64_t>(read_double(type, text, HostMode::round_down));
  const auto above = std::bit_cast<std::uint64_t>(read_double(type, text, HostMode::round_up));
  if (type == F64::type)
    return {std::bit_cast<std::uint64_t>(read_double(type, text, HostMode::standard)), below != above};
  // Of the two doubles around the text, the odd one rounds to a narrower type as the text itself would.
  const std::uint64_t odd = below % 2 == 1 ? below : above;
  const std::uint64_t bits =
      oracle::round_to_format(oracle::decode(F64::type, odd), type.format, Rounding::nearest_even);
  return {bits, !binary64.is_nan(odd) && (below != above || to_double(type, bits) != std::bit_cast<double>(odd))};
}

}  // namespace

ParsedNumber parse_number(Type type, const std::string& text) {
  const bool hex = text.starts_with("0x") || text.starts_with("0X");
  if (hex && text.find_first_of(".pP") == std::string::npos) return {read_digits(type, text, 2, 16, type.mask())};
  if (type.is_floating()) {
    const bool signed_hex = text.size() > 2 && (text[2] == 'x' || text[2] == 'X');
    if (signed_hex && text.find_first_of(".pP") == std::string::npos) refuse(type, text, "bits take no sign");
    return read_value(type, text);
  }
  if (text.starts_with("-"))
    return {(0 - read_digits(type, text, 1, 10, type.is_signed_integer() ? type.top_bit() : 0)) & type.mask()};
  return {read_digits(type, text, 0, 10, type.is_signed_integer() ? type.top_bit() - 1 : type.mask())};
}

}  // namespace halfcheck::verify
