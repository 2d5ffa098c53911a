#include "verify/compilers/compiler_run.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include <fmt/format.h>

#include "verify/system/errors.hpp"
#include "verify/system/wording.hpp"

namespace halfcheck::verify {
namespace {

namespace fs = std::filesystem;

enum class Value : std::uint8_t { path, header, macro };

constexpr auto options = std::to_array<std::pair<std::string_view, Value>>({
    {"-I", Value::path},
    {"--include-path", Value::path},
    {"-isystem", Value::path},
    {"--system-include", Value::path},
    {"-L", Value::path},
    {"-ccbin", Value::path},
    {"--compiler-bindir", Value::path},
    {"-include", Value::header},
    {"--pre-include", Value::header},
    {"-D", Value::macro},
    {"--define-macro", Value::macro},
});

/// Where the value starts in `word`, as in `-Nvalue` or `-name=value`. At its end, it is the next word.
std::optional<std::size_t> value_start(std::string_view word, std::string_view option) {
  if (!word.starts_with(option)) return std::nullopt;
  if (word == option || (word[option.size()] != '=' && (option.size() == 2 || option == "-isystem")))
    return option.size();
  return word[option.size()] == '=' ? std::optional(option.size() + 1) : std::nullopt;
}

bool can_be_included(const std::string& name) { return name.find_first_of("\"\n\r\\?") == std::string::npos; }

/// nvcc takes a backslash as an escape, and then puts the macro between a shell's double quotes.
std::string macro_for_nvcc(std::string_view macro) {
  std::string text;
  for (std::size_t i = 0; i < macro.size(); ++i) {
    const bool is_escaped = macro[i] == '\\' && i + 1 < macro.size();
    const char letter = macro[is_escaped ? ++i : i];
    const bool is_special = letter == '$' || letter == '`' || letter == '\\';
    text.append(is_special ? 3 : static_cast<std::size_t>(is_escaped), '\\').push_back(letter);
  }
  return text;
}

}  // namespace

Driver driver_named(const fs::path& compiler) {
  if (compiler.filename().native().starts_with("nvcc")) return Driver::nvcc;
  return compiler.filename().native().starts_with("hipcc") ? Driver::hipcc : Driver::direct;
}

fs::path CompilerRun::new_folder() const {
  for (int number = 0;; ++number) {
    if (fs::path folder = *folder_ / fmt::format("name-{}", number); fs::create_directory(folder)) return folder;
  }
}

std::string CompilerRun::link_to(const fs::path& target, const std::string& name) {
  const fs::path link = new_folder() / name;
  fs::create_symlink(fs::absolute(target), link);
  real_names_.emplace_back(link, target);
  return link;
}

std::string CompilerRun::forwarder(const std::string& header, const char* extension) {
  const fs::path file = new_folder() / fmt::format("halfcheck-forwarder{}", extension);
  write_file(file, fmt::format("#include \"{}\"\n", header));
  return file;
}

// A link would not do: nvcc resolves that of a source, and a file's own includes are sought beside the link.
std::string CompilerRun::source(const fs::path& file) {
  if (is_plain(file) && is_plain(fs::weakly_canonical(fs::absolute(file))))
    return file.native().starts_with('-') ? "./" + file.native() : file.native();
  return forwarder(header(file), ".cu");
}

/// A plain name for `#include`.
std::string CompilerRun::header(const std::string& name) {
  if (is_plain(name) && !fs::is_regular_file(name)) return name;
  const fs::path file = fs::is_regular_file(name) ? fs::absolute(name) : fs::path(name);
  if (is_plain(file)) return file;
  const fs::path folder = fs::path(name).parent_path() / "";
  const auto linked_folder = [&] {
    const std::string link = link_to(file.parent_path(), "folder");
    real_names_.back() = {link + "/", folder};
    return link;
  };
  if (file.is_relative() && can_be_included(name)) return forwarder(name, ".h");
  if (file.is_relative()) throw UsageError(fmt::format("there is no header {}", name));
  if (can_be_included(file.filename())) return forwarder(linked_folder() / file.filename(), ".h");
  more_flags_.push_back((driver_ == Driver::nvcc ? "-Xcompiler=-iquote" : "-iquote") + linked_folder());
  return link_to(name, "file");
}

std::string CompilerRun::path(const std::string& name) {
  if (is_plain(name)) return name;
  // To nvcc it may be a list.
  if (const std::size_t comma = name.find(',');
      driver_ == Driver::nvcc && comma != std::string::npos && !fs::exists(name))
    return path(name.substr(0, comma)) + "," + path(name.substr(comma + 1));
  // A compiler goes by its own name.
  const fs::path file = fs::path(name).filename();
  if (!fs::is_regular_file(name) || !is_plain(file)) return link_to(name, "path");
  return link_to(fs::absolute(name).parent_path(), "folder") / file;
}

std::string CompilerRun::other(const std::string& word) const {
  // hipcc quotes all but the names of archives.
  const bool is_exposed =
      driver_ == Driver::nvcc || (driver_ == Driver::hipcc && (word.ends_with(".a") || word.ends_with(".lo")));
  const std::size_t at = word.find_first_of("$`;&|<>()\n");
  if (!is_exposed || at == std::string::npos) return word;
  throw UsageError(fmt::format("{} would hand the '{}' of {} to a shell", driver_ == Driver::nvcc ? "nvcc" : "hipcc",
                               word[at], word));
}

Finished CompilerRun::run(const std::vector<std::string>& command, const ProgramLimits& limits) {
  std::error_code ignored;
  other(fs::canonical(command.front(), ignored));  // nvcc finds its parts from there
  std::vector<std::string> words{command.front()};
  for (std::size_t i = 1; i < command.size(); ++i) {
    const auto* option = std::ranges::find_if(options, [&](const auto& known) {
      return driver_ != Driver::direct && value_start(command[i], known.first).has_value();
    });
    if (option == options.end()) {
      words.push_back(other(command[i]));
      continue;
    }
    std::size_t start = *value_start(command[i], option->first);
    if (start == command[i].size() && i + 1 < command.size()) {
      words.push_back(command[i++]);
      start = 0;
    }
    std::string value = command[i].substr(start);
    if (option->second == Value::macro) {
      value = driver_ == Driver::nvcc ? macro_for_nvcc(value) : other(value);
    } else {
      value = option->second == Value::path ? path(value) : header(value);
    }
    words.push_back(command[i].substr(0, start) + value);
  }
  words.insert(words.end(), more_flags_.begin(), more_flags_.end());

  Finished finished = run_program(words, limits, {"TMPDIR=" + folder_->path().string()});
  for (const auto& [plain, real] : real_names_) finished.output = replaced(finished.output, plain, printable(real));
  return finished;
}

}  // namespace halfcheck::verify
