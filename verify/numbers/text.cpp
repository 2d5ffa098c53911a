#include "verify/numbers/text.hpp"

#include <fmt/format.h>

#include <cfloat>
#include "verify/numbers/value.hpp"

namespace halfcheck::verify {

std::string name_of(Type type) {
  switch (type.kind) {
    case Type::Kind::floating: return std::string(row_of(type.format).name);
    case Type::Kind::signed_integer: return fmt::format("i{}", type.bits);
    case Type::Kind::unsigned_integer: return fmt::format("u{}", type.bits);
    case Type::Kind::boolean: break;
  }
  return "bool";
}

std::string numpy_name(Type type) {
  if (type.is_floating()) return std::string(row_of(type.format).numpy_name);
  if (type.kind == Type::Kind::boolean) return "bool";
  return fmt::format("{}int{}", type.is_signed_integer() ? "" : "u", type.bits);
}

std::string_view name_of(PatternClass pattern_class) {
  constexpr std::array names{"zero", "subnormal", "normal", "inf", "nan"};
  return names.at(static_cast<std::size_t>(pattern_class));
}

std::string hex_text(Type type, std::uint64_t bits) { return fmt::format("0x{:0{}x}", bits, 2 * type.bytes()); }

std::string value_text(Type type, std::uint64_t bits) {
  if (type.is_floating()) {
    if (bits > type.mask()) return "too wide";
    if (type.format.is_nan(bits)) return "nan";
    const double value = to_double(type, bits);
    return type.bits == 64 ? fmt::format("{}", value) : fmt::format("{:.9g}", value);
  }
  if (type.kind == Type::Kind::boolean && bits <= 1) return bits == 1 ? "true" : "false";
  if (type.is_signed_integer() && (bits & type.top_bit()) != 0) return fmt::format("-{}", (0 - bits) & type.mask());
  return std::to_string(bits);
}

std::string describe(const Rules& rules) {
  std::string text =
      rules.max_ulp > 0 ? fmt::format("within {} ULP", rules.max_ulp) : std::string(name_of(rules.rounding));
  if (rules.max_abs > 0) text += fmt::format(", plus {} absolute", rules.max_abs);
  if (rules.flush_subnormals) text += ", subnormals flushed";
  if (rules.saturates) text += ", saturating";
  if (rules.via_float) text += ", by way of float";
  if (rules.canonical_nan) text += ", canonical NaN";
  if (rules.keep_first) text += ", first operand unless the second is beyond it";
  if (rules.nan_integer != 0) text += fmt::format(", NaN to {:#x}", rules.nan_integer);
  return text;
}

std::string describe(const Rules& rules, Type result) {
  const Format format = result.format;
  if (format.is_positive) return describe(rules) + (rules.is_total ? ", of the magnitude" : ", open from zero down");
  if (!format.has_nan) return describe(rules) + (rules.is_total ? ", NaN to the largest" : ", open for NaN");
  return describe(rules);
}

std::string describe(const OperandRange& range) {
  if (range.least == -DBL_MAX && range.most == DBL_MAX) return "finite operands";
  const auto end = [](double value) {
    return std::abs(value) == DBL_MAX ? (value < 0 ? "the lowest" : "the largest") : fmt::format("{}", value);
  };
  return fmt::format("operands from {} to {}", end(range.least), end(range.most));
}

}  // namespace halfcheck::verify
