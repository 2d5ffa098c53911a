#include "verify/report/report.hpp"

#include <algorithm>
#include <numeric>

#include "verify/numbers/text.hpp"

namespace halfcheck::verify {

Shown show(Type type, std::uint64_t bits) { return {hex_text(type, bits), value_text(type, bits)}; }

std::uint64_t Misrounded::count() const {
  return std::accumulate(histogram.begin(), histogram.end(), std::uint64_t{0});
}

std::size_t Report::count(Status status) const {
  return static_cast<std::size_t>(std::ranges::count(results, status, &Result::status));
}

}  // namespace halfcheck::verify
