#include "verify/report/json/stored_files.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <system_error>

#include <fmt/format.h>

#include "verify/system/errors.hpp"
#include "verify/report/json/consistency.hpp"
#include "verify/report/json/json.hpp"

namespace halfcheck::cli {

std::string read_text(const std::string& path, std::size_t most_bytes) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) throw UsageError(path + " is a folder, not a file");
  std::ifstream file(path, std::ios::binary);
  if (!file) throw UsageError(fmt::format("cannot read {}: {}", path, std::generic_category().message(errno)));
  const std::uintmax_t size = std::filesystem::is_regular_file(path, ignored) ? std::filesystem::file_size(path) : 0;
  std::string text;
  if (size <= most_bytes) text.reserve(size);
  for (std::array<char, 65536> block{}; file;) {
    const std::size_t count = file.read(block.data(), block.size()).gcount();
    if (std::max<std::uintmax_t>(size, text.size() + count) > most_bytes)
      throw UsageError(fmt::format("{} is larger than the limit of {} MiB", path, most_bytes >> 20));
    text.append(block.data(), count);
  }
  if (file.bad()) throw UsageError(fmt::format("cannot read {}: {}", path, std::generic_category().message(errno)));
  return text;
}

verify::Report read_report(const std::string& path) {
  const char* fault = "is not a report";
  try {
    verify::Report report = verify::from_json(read_text(path, verify::most_report_bytes));
    fault = "is damaged";
    require_consistent(report);
    return report;
  } catch (const verify::ReportError& error) {
    throw UsageError(fmt::format("{} {}: {}", path, fault, error.what()));
  }
}

}  // namespace halfcheck::cli
