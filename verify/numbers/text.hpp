#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "verify/numbers/contract.hpp"
#include "verify/numbers/type.hpp"

// How types, patterns and rules are written for people and for reports.
namespace halfcheck::verify {

/// "f16", "bf16", "i32", "bool", and so on.
std::string name_of(Type type);
/// "float16", "uint8", "bool".
std::string numpy_name(Type type);
std::string_view name_of(PatternClass pattern_class);

/// Lower-case and full-width: "0x03ff".
std::string hex_text(Type type, std::uint64_t bits);
/// Decimal, with enough digits to tell the value from its neighbours.
std::string value_text(Type type, std::uint64_t bits);
std::string describe(const Rules& rules);
/// With what becomes of the values that the result's format lacks.
std::string describe(const Rules& rules, Type result);
/// For one that is set.
std::string describe(const OperandRange& range);

}  // namespace halfcheck::verify
