#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "verify/report/report.hpp"

namespace halfcheck::verify {

struct Waiver {
  std::string id;
  std::uint64_t count;
  std::uint64_t digest;
  std::string reason;
  std::string inputs{};  ///< Empty if it is not tied to any.
};

/// Throws UsageError, with the line of what is wrong.
std::vector<Waiver> read_waivers(const std::string& path);

/// Waives each failure that is just as a waiver says, and lists the other waivers as unused.
void apply_waivers(const std::vector<Waiver>& waivers, Report& report);

}  // namespace halfcheck::verify
