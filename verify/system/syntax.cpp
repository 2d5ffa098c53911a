#include "verify/system/syntax.hpp"

#include <fmt/format.h>

#include "verify/system/wording.hpp"

namespace halfcheck::verify {

std::string spell(Syntax syntax, std::string_view option) {
  return syntax == Syntax::flags ? "--" + replaced(option, "_", "-") : std::string(option);
}

std::string spell(Syntax syntax, std::string_view option, std::string_view value) {
  if (syntax == Syntax::keywords && value == "false") return std::string(option) + "=False";
  if (syntax == Syntax::flags) return fmt::format("{} {}", spell(syntax, option), value);
  return fmt::format("{0}={1}{2}{1}", option, value.find_first_of("0123456789") == 0 ? "" : "'", value);
}

}  // namespace halfcheck::verify
