#include "verify/system/files.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>
#include <system_error>

#include <fmt/format.h>

#include "verify/system/errors.hpp"
#include "verify/system/output_file.hpp"

namespace halfcheck::verify {
namespace {

namespace fs = std::filesystem;

}  // namespace

bool is_plain(const fs::path& name) {
  return std::ranges::all_of(name.native(), [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter >= 0x80 || std::strchr("_-+./", letter) != nullptr;
  });
}

fs::path temporary_folder() {
  const char* named = std::getenv("TMPDIR");  // NOLINT(concurrency-mt-unsafe): nothing sets it
  if (named == nullptr) return "/tmp";
  if (*named == '\0') throw std::runtime_error("TMPDIR is empty; unset it, or name a folder");
  std::error_code error;
  const fs::path folder = fs::canonical(named, error);
  if (error) throw std::system_error(error, fmt::format("TMPDIR names {}", named));
  return is_plain(folder) ? folder : "/tmp";
}

ScratchFolder::ScratchFolder() {
  const fs::path parent = temporary_folder();
  std::string pattern = parent / "halfcheck-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) {
    throw std::system_error(errno, std::generic_category(),
                            fmt::format("cannot make a folder in {}; TMPDIR can name another place", parent.string()));
  }
  path_ = pattern;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::optional<std::string> read_file(const std::filesystem::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) return std::nullopt;
  std::ostringstream text;
  text << file.rdbuf();
  return std::move(text).str();
}

void write_file(const std::filesystem::path& path, std::string_view text) { OutputFile(path).write(text); }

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

}  // namespace halfcheck::verify
