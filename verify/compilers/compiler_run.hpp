#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "verify/system/files.hpp"
#include "verify/system/program.hpp"

namespace halfcheck::verify {

/// nvcc and hipcc hand their arguments to a shell, each with its own incomplete quoting. The others do not.
enum class Driver : std::uint8_t { direct, nvcc, hipcc };

/// For a compiler that the user names.
Driver driver_named(const std::filesystem::path& compiler);

/// One run of a compiler, in which no file's name reaches a shell. A name that means something to a shell is replaced
/// by a plain one in a scratch folder, and put back in the compiler's messages.
class CompilerRun {
 public:
  /// `folder` must outlive it. It is also the compiler's TMPDIR, so nothing stays behind if the compiler is killed.
  CompilerRun(Driver driver, const ScratchFolder& folder) : driver_(driver), folder_(&folder) {}

  /// What to compile in place of `file`.
  std::string source(const std::filesystem::path& file);

  /// `command` is a compiler with its arguments. Throws UsageError for an argument that cannot be kept from a shell,
  /// and ProgramStopped.
  Finished run(const std::vector<std::string>& command, const ProgramLimits& limits);

  /// Whether `file` is one of the sources that only include another.
  static bool is_forwarder(const std::filesystem::path& file) { return file.stem() == "halfcheck-forwarder"; }

 private:
  std::filesystem::path new_folder() const;
  std::string link_to(const std::filesystem::path& target, const std::string& name);
  std::string forwarder(const std::string& header, const char* extension);
  std::string header(const std::string& name);
  std::string path(const std::string& name);
  std::string other(const std::string& word) const;

  Driver driver_;
  const ScratchFolder* folder_;
  std::vector<std::pair<std::string, std::string>> real_names_;  ///< After the plain name that stands for each.
  std::vector<std::string> more_flags_;
};

}  // namespace halfcheck::verify
