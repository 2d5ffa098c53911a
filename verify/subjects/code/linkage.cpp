#include "verify/subjects/code/linkage.hpp"

#include <sstream>

#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>

namespace halfcheck::verify {

namespace fs = std::filesystem;

Linkage linkage_of(const fs::path& library, const ProgramLimits& limits) {
  // As `ldd -r` does it. Started through the linker, halfcheck has no AT_BASE, but the linker is then its program.
  const auto* base = reinterpret_cast<const void*>(getauxval(AT_BASE));  // NOLINT(performance-no-int-to-ptr)
  const fs::path linker = base != nullptr ? file_at(base) : fs::read_symlink("/proc/self/exe");
  std::istringstream lines(
      run_program({linker, library}, limits, {"LD_TRACE_LOADED_OBJECTS=1", "LD_WARN=1", "LD_BIND_NOW=1"}).output);
  Linkage linkage;
  constexpr std::string_view undefined = "undefined symbol: ";
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(undefined))
      linkage.undefined.push_back(line.substr(undefined.size(), line.find_first_of(",\t") - undefined.size()));
    const std::size_t end = line.rfind(" (0x");
    if (!line.starts_with('\t') || end == std::string::npos) continue;
    const std::size_t arrow = line.find(" => ");
    const std::size_t start = arrow < end ? arrow + 4 : 1;
    const fs::path file = line.substr(start, end - start);
    std::error_code ignored;
    if (fs::exists(file, ignored) && !fs::equivalent(file, linker, ignored))
      linkage.dependencies.emplace(file.filename(), fs::absolute(file));
  }
  return linkage;
}

SharedObjects loaded_objects(void* handle) {
  link_map* object = nullptr;
  dlinfo(handle != nullptr ? handle : dlopen(nullptr, RTLD_NOW), RTLD_DI_LINKMAP, static_cast<void*>(&object));
  while (object != nullptr && object->l_prev != nullptr) object = object->l_prev;
  SharedObjects objects;
  for (; object != nullptr; object = object->l_next) {
    const fs::path file = object->l_name;
    std::error_code ignored;
    if (!fs::exists(file, ignored)) continue;
    // Files that were opened by their paths may share a name.
    std::string name = file.filename();
    while (!objects.emplace(name, file).second) name += "'";
  }
  return objects;
}

fs::path file_at(const void* address) {
  Dl_info about{};
  return dladdr(address, &about) != 0 ? about.dli_fname : "";
}

}  // namespace halfcheck::verify
