#include "verify/report/hash.hpp"

#include <fmt/format.h>

#include <array>
#include <cstring>
#include <fstream>

#include "verify/numbers/seeded.hpp"

namespace halfcheck::verify {
namespace {

namespace fs = std::filesystem;

std::uint64_t with_words(std::uint64_t hash, std::string_view text) {
  for (std::size_t at = 0; at < text.size(); at += sizeof hash) {
    std::uint64_t word = 0;
    std::memcpy(&word, text.data() + at, std::min(sizeof word, text.size() - at));
    hash = draw(hash, word);
  }
  return hash;
}

}  // namespace

std::uint64_t hashed(std::uint64_t hash, std::string_view text) { return draw(with_words(hash, text), text.size()); }

std::uint64_t hashed_file(std::uint64_t hash, const fs::path& path) {
  std::error_code ignored;
  std::ifstream file(fs::is_regular_file(path, ignored) ? path : "", std::ios::binary);
  std::uint64_t size = 0;
  for (std::array<char, 65536> block{}; file; size += file.gcount()) {
    file.read(block.data(), block.size());
    hash = with_words(hash, {block.data(), static_cast<std::size_t>(file.gcount())});
  }
  return draw(hash, size);
}

std::string hash_text(std::uint64_t hash) { return fmt::format("{:#018x}", hash); }

}  // namespace halfcheck::verify
