#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace halfcheck::cli {

/// A private folder that is removed with its contents.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ScratchFolder(ScratchFolder&&) = delete;
  ScratchFolder& operator=(ScratchFolder&&) = delete;
  ~ScratchFolder();

  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

std::optional<std::string> read_file(const std::filesystem::path& path);

/// The file appears whole or not at all. Throws std::runtime_error.
void write_file(const std::filesystem::path& path, std::string_view text);

/// Folds `text` into `hash`. It tells versions of a source apart, and is not cryptographic.
std::uint64_t hashed(std::uint64_t hash, std::string_view text);

}  // namespace halfcheck::cli
