#include "verify/report/report.hpp"

#include <algorithm>

#include "verify/numbers/text.hpp"

namespace halfcheck::verify {

Shown show(Type type, std::uint64_t bits) { return {hex_text(type, bits), value_text(type, bits)}; }

std::size_t Report::count(Status status) const {
  return static_cast<std::size_t>(std::ranges::count(results, status, &Result::status));
}

}  // namespace halfcheck::verify
