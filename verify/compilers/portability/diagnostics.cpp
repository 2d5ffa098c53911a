#include "verify/compilers/portability/diagnostics.hpp"

#include <optional>
#include <sstream>
#include "verify/system/wording.hpp"

namespace halfcheck::verify::portability {
namespace {

/// `file(12)` of nvcc, or `file:12:3` of the others, as `file:12`. Empty for the name of a tool.
std::string place_of(std::string text) {
  const auto is_number_after = [&](std::size_t at, std::size_t end) {
    return at != std::string::npos && at + 1 < end && text.find_first_not_of("0123456789", at + 1) >= end;
  };
  if (const std::size_t open = text.rfind('('); text.ends_with(')') && is_number_after(open, text.size() - 1)) {
    text.pop_back();
    text[open] = ':';
    return text;
  }
  const std::size_t last = text.rfind(':');
  if (last == 0 || !is_number_after(last, text.size())) return "";
  return is_number_after(text.rfind(':', last - 1), last) ? text.substr(0, last) : text;
}

std::optional<Diagnostic> error_in(const std::string& line) {
  if (line.empty() || line.starts_with(' ')) return std::nullopt;  // a quotation of the source
  // nvcc only warns of this, and then drops the body of the kernel.
  const bool drops_kernel = mentions(line, {"calling a __host__ function"}) && mentions(line, {"__internal_"});
  for (const std::string_view mark : {": fatal error", ": error", ": catastrophic error", "; error", " fatal ",
                                      " error  ", drops_kernel ? ": warning" : ": error"}) {
    const std::size_t at = line.find(mark);
    const std::size_t colon = at == std::string::npos ? at : line.find(": ", at + mark.size());
    if (colon != std::string::npos) return Diagnostic{place_of(line.substr(0, at)), line.substr(colon + 2)};
  }
  if (line.starts_with("error: ")) return Diagnostic{"", line.substr(7)};
  return std::nullopt;
}

}  // namespace

std::vector<Diagnostic> errors_of(const Finished& finished) {
  std::vector<Diagnostic> errors;
  std::string last = "the compiler failed and said nothing";
  std::istringstream lines(finished.output);
  for (std::string line; std::getline(lines, line);) {
    if (!line.empty()) last = line;
    if (finished.succeeded && !mentions(line, {"calling a __host__ function"})) continue;
    if (const std::size_t at = line.find("operand types are: "); at != std::string::npos && !errors.empty()) {
      errors.back().message.append(" ").append(line, at + 19);
    } else if (const auto error = error_in(line)) {
      errors.push_back(*error);
    }
  }
  if (errors.empty() && !finished.succeeded) errors.push_back({"", last});
  return errors;
}

}  // namespace halfcheck::verify::portability
