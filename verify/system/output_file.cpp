#include "verify/system/output_file.hpp"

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
                       std::fflush(file.get()) == 0 && (!sync || fsync(fileno(file.get())) == 0 || errno == EINVAL);
  if (!written) return errno;
  return close(file.release()) == 0 ? 0 : errno;
}

/// Writes `text` to a new file in the folder of `target`, and names it in `draft`. Returns 0, or the error number.
int write_beside(const fs::path& target, std::string_view text, fs::path& draft) {
  for (int attempt = 0;; ++attempt) {
    draft = target.parent_path() / fmt::format(".halfcheck-{}-{}.tmp", getpid(), attempt);
    const int failure = write_text(draft, "wx", text, true);
    if (failure == EEXIST) continue;
    if (failure != 0) unlink(draft.c_str());
    return failure;
  }
}

/// Whether a folder takes no new file, although one in it may be writable. A full disk is another matter.
bool is_closed_folder(int failure) { return failure == EACCES || failure == EPERM || failure == EROFS; }

}  // namespace

OutputFile::OutputFile(fs::path path) : given_(std::move(path)), target_(follow_links(given_)) {
  std::error_code error;
  const fs::file_status status = fs::status(given_, error);
  if (given_.empty()) refuse(given_, ENOENT);
  if (error && status.type() != fs::file_type::not_found) refuse(given_, error.value());
  if (fs::is_directory(status) || !target_.has_filename()) refuse(given_, EISDIR);
  is_stream_ = names_descriptor(given_) || (fs::exists(status) && !fs::is_regular_file(status));
  if ((is_stream_ || fs::exists(status)) && access(given_.c_str(), W_OK) != 0) refuse(given_, errno);
  if (is_stream_) return;
  fs::path draft;
  const int failure = write_beside(target_, "\n", draft);
  if (failure == 0) unlink(draft.c_str());
  if (failure != 0 && !(fs::exists(status) && is_closed_folder(failure))) refuse(given_, failure);
}

void OutputFile::write(std::string_view text) const {
  if (const int failure = is_stream_ ? write_text(given_, "a", text, false) : replace(text); failure != 0)
    refuse(given_, failure);
}

int OutputFile::replace(std::string_view text) const {
  fs::path draft;
  const int failure = write_beside(target_, text, draft);
  if (failure != 0 && !is_closed_folder(failure)) return failure;
  if (failure == 0) {
    std::error_code error;
    if (const fs::file_status old = fs::status(target_, error); fs::exists(old))
      fs::permissions(draft, old.permissions(), error);
    fs::rename(draft, target_, error);
    if (!error) return 0;
    unlink(draft.c_str());
  }
  return write_text(target_, "w", text, true);
}

}  // namespace halfcheck::verify
