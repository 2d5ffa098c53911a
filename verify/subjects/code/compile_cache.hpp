#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "verify/system/files.hpp"

namespace halfcheck::verify {

/// The place of one compilation in the user's cache. A stale entry would be a false pass, so the key is made from the
/// preprocessor's output of this very run, and nothing is cached that could read a file past the preprocessor.
class CompileCache {
 public:
  /// Whether the preprocessed source, the compiler and these flags settle the output.
  static bool serves(const std::string& compiler, const std::vector<std::string>& flags);

  /// `build` tells compilers and flags apart.
  CompileCache(const std::string& compiler, const std::string& build, const std::filesystem::path& preprocessed,
               const ScratchFolder& folder);

  /// Writes the cached code to `output`, and returns the hash that was stored with it.
  std::optional<std::uint64_t> fetch(const std::filesystem::path& output) const;
  /// A cache that cannot be written is no error.
  void store(const std::filesystem::path& output, std::uint64_t hash) const;

 private:
  std::uint64_t hash_of_files() const;

  std::vector<std::string> files_;  ///< All that the preprocessor read.
  std::uint64_t files_hash_ = 0;
  std::uint64_t key_ = 0;
  std::filesystem::path entry_;  ///< Empty if there is none.
};

}  // namespace halfcheck::verify
