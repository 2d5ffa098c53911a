#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "verify/tensor/tensor_case.hpp"

namespace halfcheck::verify {

/// A share of the bound as a cell of an ErrorMap has it, rounded up.
inline std::uint8_t share_code(double share) {
  if (share == 0) return 0;
  if (share <= 1) return static_cast<std::uint8_t>(std::ceil(share * ErrorMap::whole_bound));
  if (!std::isfinite(share)) return ErrorMap::unmeasured;
  return static_cast<std::uint8_t>(std::clamp(ErrorMap::whole_bound + std::ceil(std::log2(share)),
                                              ErrorMap::whole_bound + 1.0, ErrorMap::unmeasured - 1.0));
}

struct NamedShape {
  std::string name;
  Extents shape;
};

/// The map of the result that has the worst error, or nothing if none has any. The elements of `results` are end to
/// end.
std::optional<ErrorMap> error_map_of(const std::vector<NamedShape>& results, const std::vector<Mark>& marks,
                                     const std::vector<std::uint8_t>& shares = {});

}  // namespace halfcheck::verify
