#include "tools/cli/own_code/library.hpp"

#include <filesystem>
#include <limits>
#include <stdexcept>

#include <dlfcn.h>
#include <link.h>

#include "verify/numbers/host_mode.hpp"

namespace halfcheck::cli {
namespace {

namespace fs = std::filesystem;

bool is_in_standard_mode() {
  const volatile float least = std::numeric_limits<float>::denorm_min();
  const volatile float twice = least + least;
  return std::fegetround() == FE_TONEAREST && twice != 0;
}

const link_map* objects_from(void* handle) {
  link_map* first = nullptr;
  return dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&first)) == 0 ? first : nullptr;
}

}  // namespace

Library::Library(const std::string& path, bool apart, const verify::RunContext& context) {
  const verify::HostModeScope mode;
  const std::string file = fs::absolute(path);
  // Its constructors are the user's code too.
  enter(context.watch, {.label = "its start-up code"});
  handle_ = dlmopen(apart ? LM_ID_NEWLM : LM_ID_BASE, file.c_str(), RTLD_NOW | RTLD_LOCAL);
  leave(context.watch);
  if (handle_ == nullptr) throw std::invalid_argument(dlerror());  // NOLINT(concurrency-mt-unsafe): it is per thread
  if (!is_in_standard_mode()) std::fegetenv(&mode_.emplace());
}

void* Library::find(const std::string& symbol) const { return dlsym(handle_, symbol.c_str()); }

verify::Subject Library::in_its_mode(verify::Subject subject) const {
  if (!mode_) return subject;
  subject.run = [mode = *mode_, run = subject.run](const verify::Batch& batch) {
    const verify::HostModeScope restores;
    std::fesetenv(&mode);
    run(batch);
  };
  return subject;
}

std::optional<std::string> Library::clashing_dependency() const {
  for (const link_map* ours = objects_from(handle_)->l_next; ours != nullptr; ours = ours->l_next) {
    const fs::path file = ours->l_name;
    for (const link_map* main = objects_from(dlopen(nullptr, RTLD_NOW)); main != nullptr; main = main->l_next) {
      std::error_code ignored;
      if (fs::path(main->l_name).filename() == file.filename() && !fs::equivalent(main->l_name, file, ignored))
        return file.filename();
    }
  }
  return std::nullopt;
}

}  // namespace halfcheck::cli
