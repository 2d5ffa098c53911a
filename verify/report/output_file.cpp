#include "verify/report/output_file.hpp"

#include <cerrno>
#include <cstdio>
#include <memory>
#include <string>
#include <system_error>
#include <utility>

#include <unistd.h>

#include <fmt/format.h>

namespace halfcheck::verify {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse(const fs::path& path, int error_number) {
  throw OutputError(fmt::format("cannot write '{}': {}", path.string(), std::generic_category().message(error_number)));
}

/// Also through a link whose target does not exist yet, which fs::canonical refuses.
fs::path follow_links(fs::path path) {
  std::error_code error;
  for (int hops = 0; hops < 40 && fs::is_symlink(path, error); ++hops)
    path = path.parent_path() / fs::read_symlink(path, error);
  return path;
}

/// /dev/stdout and /dev/fd/N name an open descriptor, which a new file under the same name would not reach.
bool names_descriptor(const fs::path& path) {
  const std::string text = path.lexically_normal().string();
  return text == "/dev/stdout" || text == "/dev/stderr" || text.starts_with("/dev/fd/") ||
         text.starts_with("/proc/self/fd/");
}

/// Returns 0, or the error number.
int write_text(const fs::path& path, const char* mode, std::string_view text, bool sync) {
  const auto close = [](std::FILE* file) { return std::fclose(file); };  // NOLINT(cppcoreguidelines-owning-memory)
  std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), mode));
  if (!file) return errno;
  const bool written = std::fwrite(text.data(), 1, text.size(), file.get()) == text.size() &&
                       std::fflush(file.get()) == 0 && (!sync || fsync(fileno(file.get())) == 0);
  if (!written) return errno;
  return close(file.release()) == 0 ? 0 : errno;
}

/// Writes `text` to a new file in the folder of `target`, and returns its path.
fs::path write_beside(const fs::path& target, const fs::path& given, std::string_view text) {
  for (int attempt = 0;; ++attempt) {
    const fs::path draft = target.parent_path() / fmt::format(".halfcheck-{}-{}.tmp", getpid(), attempt);
    const int failure = write_text(draft, "wx", text, true);
    if (failure == 0) return draft;
    if (failure == EEXIST) continue;
    unlink(draft.c_str());
    refuse(given, failure);
  }
}

}  // namespace

OutputFile::OutputFile(fs::path path) : given_(std::move(path)), target_(follow_links(given_)) {
  std::error_code error;
  const fs::file_status status = fs::status(given_, error);
  if (given_.empty()) refuse(given_, ENOENT);
  if (error && status.type() != fs::file_type::not_found) refuse(given_, error.value());
  if (fs::is_directory(status) || !target_.has_filename()) refuse(given_, EISDIR);
  is_stream_ = names_descriptor(given_) || (fs::exists(status) && !fs::is_regular_file(status));
  if ((is_stream_ || fs::exists(status)) && access(given_.c_str(), W_OK) != 0) refuse(given_, errno);
  if (!is_stream_) unlink(write_beside(target_, given_, "\n").c_str());
}

void OutputFile::write(std::string_view text) const {
  if (is_stream_) {
    if (const int failure = write_text(given_, "a", text, false); failure != 0) refuse(given_, failure);
    return;
  }
  const fs::path draft = write_beside(target_, given_, text);
  std::error_code error;
  if (const fs::file_status old = fs::status(target_, error); fs::exists(old))
    fs::permissions(draft, old.permissions(), error);
  fs::rename(draft, target_, error);
  if (!error) return;
  unlink(draft.c_str());
  refuse(given_, error.value());
}

}  // namespace halfcheck::verify
