#pragma once

#include <filesystem>
#include <stdexcept>
#include <string_view>

namespace halfcheck::verify {

struct OutputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A file that is replaced whole or not at all. A symbolic link is followed and kept. A pipe or a device, such as
/// /dev/stdout, cannot be replaced, and is written to directly. So is a file that is a mount of its own, or whose
/// folder is read-only.
class OutputFile {
 public:
  /// Throws OutputError now if write() could not succeed later. It leaves no trace either way.
  explicit OutputFile(std::filesystem::path path);

  /// Throws OutputError.
  void write(std::string_view text) const;

 private:
  /// Returns 0, or the error number.
  int replace(std::string_view text) const;

  std::filesystem::path given_;
  std::filesystem::path target_;
  bool is_stream_ = false;
};

}  // namespace halfcheck::verify
