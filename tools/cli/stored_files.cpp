#include "tools/cli/stored_files.hpp"

#include <array>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <system_error>

#include <fmt/format.h>

#include "tools/cli/exit_status.hpp"
#include "verify/report/json.hpp"

namespace halfcheck::cli {

std::string read_text(const std::string& path, std::size_t most_bytes) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) throw UsageError(path + " is a folder, not a file");
  std::ifstream file(path, std::ios::binary);
  if (!file) throw UsageError(fmt::format("cannot read {}: {}", path, std::generic_category().message(errno)));
  std::string text;
  for (std::array<char, 65536> block{}; file && text.size() <= most_bytes;) {
    text.append(block.data(), file.read(block.data(), block.size()).gcount());
  }
  if (text.size() > most_bytes)
    throw UsageError(fmt::format("{} is larger than the limit of {} MiB", path, most_bytes >> 20));
  return text;
}

verify::Report read_report(const std::string& path) {
  try {
    return verify::from_json(read_text(path, verify::most_report_bytes));
  } catch (const verify::ReportError& error) {
    throw UsageError(fmt::format("{} is not a report: {}", path, error.what()));
  }
}

}  // namespace halfcheck::cli
