#pragma once

#include <boost/core/noncopyable.hpp>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace halfcheck::verify {

/// Whether a shell, and a compiler's lists of paths, would take `name` as it is.
bool is_plain(const std::filesystem::path& name);

/// $TMPDIR, unless that name is not plain: nvcc gives the real path of a source to a shell. Throws std::runtime_error.
std::filesystem::path temporary_folder();

/// A private folder in there, which is removed with its contents.
class ScratchFolder : boost::noncopyable {
 public:
  ScratchFolder();
  ~ScratchFolder();

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

std::optional<std::string> read_file(const std::filesystem::path& path);

/// The file appears whole or not at all. Throws std::runtime_error.
void write_file(const std::filesystem::path& path, std::string_view text);

/// A file that a user names. It stops at `most_bytes`, so that an endless file is refused and not swallowed. Throws
/// UsageError.
std::string read_text(const std::string& path, std::size_t most_bytes);

}  // namespace halfcheck::verify
