#include "verify/subjects/code/compile_cache.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>
#include <set>
#include <sstream>
#include <stdexcept>

#include <fmt/format.h>

#include "verify/compilers/compiler_run.hpp"
#include "verify/report/hash.hpp"
#include "verify/system/program.hpp"
#include "verify/system/terminal.hpp"
#include "verify/system/wording.hpp"

namespace halfcheck::verify {
namespace {

namespace fs = std::filesystem;

/// A key has one of so many files, and takes it from an older key. So nothing needs to be evicted.
constexpr std::uint64_t entries = 256;
constexpr std::uintmax_t most_bytes = 1 << 20;

/// An entry is a checksum of the key and of the rest, then the caller's hash, then the code.
constexpr std::size_t word = sizeof(std::uint64_t);

std::string bytes_of(std::uint64_t number) { return {reinterpret_cast<const char*>(&number), word}; }

bool holds_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return text.find(part) != std::string::npos; });
}

bool is_self_contained(std::string_view flag) {
  if (!flag.starts_with('-')) return false;
  if (flag.size() > 2 && holds_any(flag.substr(0, 2), {"-D", "-U", "-I"})) return true;
  flag.remove_prefix(flag.starts_with("--") ? 2 : 1);
  constexpr std::array kinds{"O", "W", "f", "m", "std=", "arch=sm_", "prec-", "use_fast_math"};
  return std::ranges::any_of(kinds, [&](std::string_view kind) { return flag.starts_with(kind); }) &&
         !holds_any(flag, {"/", ".", ",", "native", "profile", "branch-prob", "plugin", "module", "list", "use-ld"});
}

/// A script may add flags, or choose among compilers.
bool is_script(const fs::path& program) { return std::ifstream(program).get() == '#'; }

fs::path cache_folder() {
  if (const fs::path named = environment_variable("XDG_CACHE_HOME"); named.is_absolute()) return named / "halfcheck";
  const fs::path home = environment_variable("HOME");
  return home.is_absolute() ? home / ".cache/halfcheck" : "";
}

}  // namespace

bool CompileCache::serves(const std::string& compiler, const std::vector<std::string>& flags) {
  const std::optional<std::string> program = find_program(compiler);
  const auto is_set = [](const char* name) { return !environment_variable(name).empty(); };
  return program && !is_script(*program) && std::ranges::all_of(flags, is_self_contained) &&
         std::ranges::none_of(std::array{"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "CCC_OVERRIDE_OPTIONS",
                                         "COMPILER_PATH", "GCC_EXEC_PREFIX", "LD_RUN_PATH"},
                              is_set);
}

CompileCache::CompileCache(const std::string& compiler, const std::string& build, const fs::path& preprocessed,
                           const ScratchFolder& folder) {
  const std::string text = read_file(preprocessed).value_or("");
  std::istringstream lines(text);
  std::set<std::string> seen;
  for (std::string line; std::getline(lines, line);) {
    const std::size_t start = line.find('"') + 1;
    if (!line.starts_with("# ") || start == 0) continue;
    const auto [name, is_new] = seen.insert(line.substr(start, line.rfind('"') - start));
    if (is_new && !CompilerRun::is_forwarder(*name)) files_.push_back(*name);
  }
  files_hash_ = hash_of_files();
  const fs::path program = fs::canonical(find_program(compiler).value_or(compiler));
  key_ = hashed(
      hashed(files_hash_, replaced(text, folder.path().string(), "")),
      fmt::format("{}\n{}\n{}\n{}", build, program.string(), fs::last_write_time(program).time_since_epoch().count(),
                  environment_variable("LIBRARY_PATH")));
  // The assembler can read files too.
  if (!text.empty() && !cache_folder().empty() && !holds_any(text, {"incbin", ".include", "pch_preprocess"}))
    entry_ = cache_folder() / fmt::format("expression-{}", key_ % entries);
}

std::uint64_t CompileCache::hash_of_files() const {
  std::uint64_t hash = 0;
  for (const std::string& file : files_) hash = hashed_file(hash, file);
  return hash;
}

std::optional<std::uint64_t> CompileCache::fetch(const fs::path& output) const {
  std::error_code ignored;
  if (fs::file_size(entry_, ignored) > most_bytes + 2 * word) return std::nullopt;
  const std::string entry = read_file(entry_).value_or("");
  if (entry.size() <= 2 * word || !entry.starts_with(bytes_of(hashed(key_, entry.substr(word))))) return std::nullopt;
  write_file(output, entry.substr(2 * word));
  std::uint64_t hash = 0;
  std::memcpy(&hash, &entry[word], word);
  return hash;
}

void CompileCache::store(const fs::path& output, std::uint64_t hash) const {
  std::error_code ignored;
  // A header may have been saved while the compiler ran.
  if (entry_.empty() || fs::file_size(output, ignored) > most_bytes || hash_of_files() != files_hash_) return;
  const std::string rest = bytes_of(hash) + read_file(output).value_or("");
  try {
    fs::create_directories(entry_.parent_path());
    write_file(entry_, bytes_of(hashed(key_, rest)) + rest);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the next run compiles again
  }
}

}  // namespace halfcheck::verify
