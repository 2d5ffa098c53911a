#pragma once

#include <filesystem>
#include <stdexcept>
#include <string_view>

namespace halfcheck::verify {

struct OutputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A file that is replaced whole or not at all. A symbolic link is followed and kept. A pipe or a device, such as
/// /dev/stdout, cannot be replaced, and is written to directly.
class OutputFile {
 public:
  /// Throws OutputError now if write() could not succeed later. It leaves no trace either way.
  explicit OutputFile(std::filesystem::path path);

  /// Throws OutputError, and then leaves any earlier file as it was.
  void write(std::string_view text) const;

 private:
  std::filesystem::path given_;
  std::filesystem::path target_;
  bool is_stream_ = false;
};

}  // namespace halfcheck::verify
