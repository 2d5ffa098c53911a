#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace halfcheck::verify {

/// How the user writes an option: as a flag of the command, or as a keyword of Python.
enum class Syntax : std::uint8_t { flags, keywords };

/// "--max-ulp" or "max_ulp". Within halfcheck an option has the second name.
std::string spell(Syntax syntax, std::string_view option);

/// "--rounding up" or "rounding='up'".
std::string spell(Syntax syntax, std::string_view option, std::string_view value);

/// What stands between two options.
constexpr std::string_view separator(Syntax syntax) { return syntax == Syntax::flags ? " " : ", "; }

}  // namespace halfcheck::verify
