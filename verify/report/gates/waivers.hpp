#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "verify/report/gates/condition.hpp"

namespace halfcheck::verify {

struct Waiver {
  std::string id{};
  std::optional<std::uint64_t> count{};  ///< It has both of these, or else `where`.
  std::optional<std::uint64_t> digest{};
  std::optional<Condition> where{};
  std::string reason{};
  std::string inputs{};  ///< Empty if it is not tied to any.
};

/// Throws UsageError, with the line of what is wrong.
std::vector<Waiver> read_waivers(const std::string& path);

/// Waives each failure that is just as a waiver says, or that lies wholly where its waivers say. Lists the other
/// waivers as unused.
void apply_waivers(const std::vector<Waiver>& waivers, Report& report);

}  // namespace halfcheck::verify
