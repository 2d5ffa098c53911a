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

#include "verify/numbers/seeded.hpp"
#include "verify/system/output_file.hpp"

namespace halfcheck::cli {
namespace {

namespace fs = std::filesystem;

std::uint64_t with_words(std::uint64_t hash, std::string_view text) {
  for (std::size_t at = 0; at < text.size(); at += sizeof hash) {
    std::uint64_t word = 0;
    std::memcpy(&word, text.data() + at, std::min(sizeof word, text.size() - at));
    hash = verify::draw(hash, word);
  }
  return hash;
}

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

void write_file(const std::filesystem::path& path, std::string_view text) { verify::OutputFile(path).write(text); }

std::uint64_t hashed(std::uint64_t hash, std::string_view text) {
  return verify::draw(with_words(hash, text), text.size());
}

std::uint64_t hashed_file(std::uint64_t hash, const fs::path& path) {
  std::error_code ignored;
  std::ifstream file(fs::is_regular_file(path, ignored) ? path : "", std::ios::binary);
  std::uint64_t size = 0;
  for (std::array<char, 65536> block{}; file; size += file.gcount()) {
    file.read(block.data(), block.size());
    hash = with_words(hash, {block.data(), static_cast<std::size_t>(file.gcount())});
  }
  return verify::draw(hash, size);
}

std::string hash_text(std::uint64_t hash) { return fmt::format("{:#018x}", hash); }

}  // namespace halfcheck::cli
