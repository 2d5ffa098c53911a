#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "verify/report/report.hpp"

namespace halfcheck::verify {

/// What a report says of the user's code.
struct Provenance {
  std::string compiler{};
  std::string flags{};
  std::uint64_t hash = 0;
  std::map<std::string, std::string> files{};
  std::map<std::string, std::string> variables{};
  std::string fallback{};
  std::vector<std::string> notes{};

  /// Records the contents of `file`, unless `name` is known.
  void add_file(const std::string& name, const std::filesystem::path& file);
  void add_fallback(const std::string& sentence);
  void add_to(Report& report) const;
};

}  // namespace halfcheck::verify
