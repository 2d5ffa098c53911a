#pragma once

#include <string>

// The engine names its options as the command does. Python has keywords.
namespace halfcheck::python {

/// "--max-ulp" for "max_ulp".
std::string option_for(std::string keyword);

/// `text` with max_ulp for --max-ulp.
std::string with_keywords(const std::string& text);

/// "with max_ulp=0.6, rounding='up'" for "with --max-ulp 0.6 --rounding up". Other options become bare keywords.
std::string with_arguments(const std::string& text);

}  // namespace halfcheck::python
