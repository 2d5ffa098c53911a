#include "verify/subjects/code/library.hpp"

#include <limits>

#include <dlfcn.h>
#include <fmt/format.h>
#include <sys/statvfs.h>

#include "verify/system/host_mode.hpp"

namespace halfcheck::verify {
namespace {

namespace fs = std::filesystem;

bool is_in_standard_mode() {
  const volatile float least = std::numeric_limits<float>::denorm_min();
  const volatile float twice = least + least;
  return std::fegetround() == FE_TONEAREST && twice != 0;
}

/// The linker says only that it "failed to map segment".
bool is_on_noexec_mount(const fs::path& file) {
  struct statvfs mount{};
  return statvfs(file.c_str(), &mount) == 0 && (mount.f_flag & ST_NOEXEC) != 0;
}

}  // namespace

Library::Library(const fs::path& path, bool apart, const RunContext& context)
    : file_(fs::absolute(path)), is_apart_(apart) {
  if (is_on_noexec_mount(file_)) throw NoExecError(file_.parent_path().string() + " is mounted noexec");
  // The linker would replace these, and load another file.
  for (const char* word : {"$ORIGIN", "$LIB", "$PLATFORM", "${"}) {
    if (file_.native().find(word) != std::string::npos)
      throw std::invalid_argument(fmt::format("the dynamic linker cannot take a path with {} in it", word));
  }
  const HostModeScope mode;
  // Its constructors are the user's code too.
  enter(context.watch, {.label = "its start-up code"});
  handle_ = dlmopen(apart ? LM_ID_NEWLM : LM_ID_BASE, file_.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_DEEPBIND);
  leave(context.watch);
  if (handle_ == nullptr) throw std::invalid_argument(dlerror());  // NOLINT(concurrency-mt-unsafe): it is per thread
  if (!is_in_standard_mode()) std::fegetenv(&mode_.emplace());
}

void* Library::find(const std::string& symbol) const {
  void* const address = dlsym(handle_, symbol.c_str());
  std::error_code ignored;
  if (address == nullptr || fs::equivalent(file_at(address), file_, ignored)) return address;
  throw std::invalid_argument(
      fmt::format("{} does not define {}; its dependency {} does, so name that file to judge it",
                  file_.filename().string(), symbol, file_at(address).string()));
}

fs::path Library::provider_of(const std::string& symbol) { return file_at(dlsym(RTLD_DEFAULT, symbol.c_str())); }

Subject Library::in_its_mode(Subject subject) const {
  if (!mode_) return subject;
  subject.run = [mode = *mode_, run = subject.run](const Batch& batch) {
    const HostModeScope restores;
    std::fesetenv(&mode);
    run(batch);
  };
  return subject;
}

}  // namespace halfcheck::verify
