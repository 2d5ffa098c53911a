#include "verify/compilers/portability/flags.hpp"

#include <algorithm>
#include <cctype>
#include <initializer_list>
#include <sstream>
#include <utility>

#include <nlohmann/json.hpp>

#include "verify/system/errors.hpp"
#include "verify/system/files.hpp"
#include "verify/system/wording.hpp"

namespace halfcheck::verify::portability {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;
using Names = std::initializer_list<std::string_view>;

constexpr std::size_t most_database_bytes = std::size_t{256} << 20;
constexpr std::size_t most_response_file_bytes = std::size_t{16} << 20;

/// Splits as a POSIX shell does, but expands nothing.
Words split_command(std::string_view command) {
  Words words;
  bool in_word = false;
  char quote = 0;
  for (std::size_t i = 0; i < command.size(); ++i) {
    const char c = command[i];
    if (quote == 0 && std::isspace(static_cast<unsigned char>(c)) != 0) {
      in_word = false;
      continue;
    }
    if (!in_word) words.emplace_back();
    in_word = true;
    const bool escapes = c == '\\' && i + 1 < command.size() &&
                         (quote == 0 || (quote == '"' && std::string_view("\"\\$`").find(command[i + 1]) < 4));
    if (escapes) {
      words.back() += command[++i];
    } else if (c == quote) {
      quote = 0;
    } else if (quote == 0 && (c == '"' || c == '\'')) {
      quote = c;
    } else {
      words.back() += c;
    }
  }
  return words;
}

/// Deals the words of one command line out to the compilers.
class Dealer {
 public:
  /// Paths are relative to `folder`.
  Dealer(Words words, fs::path folder, Flags& flags)
      : words_(std::move(words)), folder_(std::move(folder)), flags_(&flags) {}

  /// A build's other flags, such as -o and -Werror, are dropped; the user's are kept.
  void deal(bool keeps_others) {
    Words for_host;
    for (; at_ < words_.size(); ++at_) {
      if (deal_response_file() || deal_preprocessor() || deal_standard() || deal_architectures() ||
          deal_nvcc_language())
        continue;
      if (keeps_others) {
        deal_other();
      } else if (const auto host = value({"-Xcompiler", "--compiler-options"})) {
        std::ranges::move(split_command(replaced(*host, ",", " ")), std::back_inserter(for_host));
      } else {
        value({"-o", "-MF", "-MT", "-Xclang", "-Xptxas", "-include-pch"});
      }
    }
    // The host's compiler preprocesses the device code too.
    for (Dealer host(for_host, folder_, *flags_); host.at_ < host.words_.size(); ++host.at_) host.deal_preprocessor();
  }

  /// They are all for `family`, and are kept as they are.
  void deal_to(Family family) {
    for (; at_ < words_.size(); ++at_) {
      if (!deal_architectures({family})) add({family}, {words_[at_]});
    }
  }

 private:
  /// The value of the current word, if that is one of `names`: `-name value`, `-name=value` or `-Nvalue`.
  std::optional<std::string> value(Names names) {
    const std::string word = words_[at_];
    for (const std::string_view name : names) {
      if (!word.starts_with(name)) continue;
      if (word == name) {
        if (++at_ == words_.size()) throw UsageError("the compiler flag " + word + " lacks its value");
        return words_[at_];
      }
      if (word[name.size()] == '=') return word.substr(name.size() + 1);
      if (name.size() == 2 || (name == "-isystem" && word[name.size()] != '-')) return word.substr(name.size());
    }
    return std::nullopt;
  }

  void add(std::initializer_list<Family> to, const Words& words) {
    for (const Family family : to) {
      Words& own = flags_->own[static_cast<std::size_t>(family)];
      own.insert(own.end(), words.begin(), words.end());
    }
  }
  void add_to_all(const Words& words) { add({Family::nvcc, Family::clang_cuda, Family::hipcc}, words); }

  void add_folder(const std::string& option, const fs::path& folder) {
    add({Family::nvcc, Family::clang_cuda}, {option, folder});
    // With the CUDA Toolkit in reach, hipcc would fail deep inside it rather than at the include.
    std::error_code ignored;
    if (!fs::exists(folder / "crt/host_defines.h", ignored)) add({Family::hipcc}, {option, folder});
  }

  bool deal_response_file() {
    const std::optional<std::string> name =
        words_[at_].starts_with('@') ? words_[at_].substr(1) : value({"--options-file", "-optf"});
    if (!name) return false;
    const fs::path path = folder_ / *name;
    if (++response_files_ > 100) throw UsageError("the response file " + path.string() + " includes itself");
    const Words more = split_command(read_text(path, most_response_file_bytes));
    words_.insert(words_.begin() + static_cast<std::ptrdiff_t>(at_ + 1), more.begin(), more.end());
    return true;
  }

  bool deal_preprocessor() {
    if (const auto folder = value({"-I", "--include-path", "-iquote"})) {
      add_folder("-I", folder_ / *folder);
    } else if (const auto system = value({"-isystem", "--system-include"})) {
      add_folder("-isystem", folder_ / *system);
    } else if (const auto header = value({"-include", "--pre-include"})) {
      std::error_code ignored;
      add_to_all({"-include", fs::exists(folder_ / *header, ignored) ? (folder_ / *header).string() : *header});
    } else if (const auto macro = value({"-D", "--define-macro"})) {
      add_to_all({"-D" + *macro});
    } else if (const auto undefined = value({"-U", "--undefine-macro"})) {
      add_to_all({"-U" + *undefined});
    } else {
      return false;
    }
    return true;
  }

  bool deal_standard() {
    const auto standard = value({"-std", "--std"});
    // nvcc has no gnu++ dialects; and a C file's entry says nothing about C++.
    if (const std::size_t at = standard.value_or("").find("++"); standard && at != std::string::npos)
      flags_->standard = std::string("c").append(*standard, at);
    return standard.has_value();
  }

  bool deal_architectures(std::initializer_list<Family> to = {Family::nvcc, Family::clang_cuda, Family::hipcc}) {
    const auto target =
        value({"-arch", "--gpu-architecture", "-gencode", "--generate-code", "--cuda-gpu-arch", "--offload-arch"});
    if (!target) return false;
    // Of "arch=compute_80,code=sm_86", the first decides what the source sees.
    std::istringstream items(target->substr(0, mentions(*target, {"arch="}) ? target->find(",code") : target->size()));
    for (std::string item; std::getline(items, item, ',');) {
      const bool is_amd = item.starts_with("gfx");
      const std::size_t at = item.find('_');
      if (!is_amd && at == std::string::npos) continue;
      const std::string name = is_amd ? item : "sm" + item.substr(at, item.find_first_of("]\"", at) - at);
      for (const Family family : to) {
        Words& names = flags_->architectures[static_cast<std::size_t>(family)];
        if (is_amd == (family == Family::hipcc) && std::ranges::count(names, name) == 0) names.push_back(name);
      }
    }
    return true;
  }

  /// What clang accepts without being asked.
  bool deal_nvcc_language() {
    const std::string& word = words_[at_];
    if (word.starts_with("--expt-") || word.starts_with("-expt-") || word.ends_with("-extended-lambda")) {
      add({Family::nvcc}, {word});
    } else if (const auto host = value({"-ccbin", "--compiler-bindir"})) {
      add({Family::nvcc}, {"-ccbin", *host});
    } else if (is_among(word, {"-dc", "--device-c", "-fgpu-rdc"})) {
      add({Family::nvcc}, {"-rdc", "true"});
      add({Family::clang_cuda, Family::hipcc}, {"-fgpu-rdc"});
    } else if (const auto relocatable = value({"-rdc", "--relocatable-device-code"})) {
      add({Family::nvcc}, {"-rdc", *relocatable});
      if (*relocatable == "true") add({Family::clang_cuda, Family::hipcc}, {"-fgpu-rdc"});
    } else {
      return false;
    }
    return true;
  }

  void deal_other() {
    const std::string word = words_[at_];
    if (const auto host = value({"-Xcompiler"})) {
      add({Family::nvcc}, {"-Xcompiler", *host});
    } else if (word.ends_with("-use_fast_math") || word.starts_with("-fmad=") || word.starts_with("-ftz=")) {
      add({Family::nvcc}, {word});
    } else if (word.starts_with("-f") || word.starts_with("-W") || word.starts_with("-m")) {
      add({Family::nvcc}, {"-Xcompiler", word});
      add({Family::clang_cuda, Family::hipcc}, {word});
    } else {
      add_to_all({word});
    }
  }

  Words words_;
  fs::path folder_;
  Flags* flags_;
  std::size_t at_ = 0;
  int response_files_ = 0;
};

fs::path resolved(const fs::path& path) {
  std::error_code error;
  const fs::path canonical = fs::weakly_canonical(fs::absolute(path), error);
  return error ? path : canonical;
}

}  // namespace

std::string_view name_of(Family family) {
  constexpr std::array<std::string_view, families.size()> names{"nvcc", "clang-cuda", "hipcc"};
  return names[static_cast<std::size_t>(family)];
}

void Flags::add_given(const Words& given) {
  const ByFamily earlier = std::exchange(architectures, {});
  Words shared;
  ByFamily for_one;
  for (const std::string& flag : given) {
    const std::size_t colon = flag.find(':');
    const auto* family = std::ranges::find(families, flag.substr(0, colon), name_of);
    if (colon == std::string::npos || family == families.end()) {
      shared.push_back(flag);
    } else {
      for_one[static_cast<std::size_t>(*family)].push_back(flag.substr(colon + 1));
    }
  }
  for (std::size_t i = 0; i < families.size(); ++i) Dealer(for_one[i], "", *this).deal_to(families[i]);
  Dealer(shared, "", *this).deal(true);
  for (std::size_t i = 0; i < families.size(); ++i) {
    if (architectures[i].empty()) architectures[i] = earlier[i];
  }
}

bool names_architecture(std::string_view command) {
  Flags flags;
  Dealer(split_command(command), "", flags).deal_to(Family::nvcc);
  return !flags.architectures.front().empty();
}

Words Flags::spelt_for(Family family, const std::string& architecture) const {
  Words words{"-std=" + standard};
  if (family == Family::nvcc) words.insert(words.end(), {"-x", "cu", "-arch=" + architecture});
  if (family == Family::clang_cuda) words.insert(words.end(), {"-x", "cuda", "--cuda-gpu-arch=" + architecture});
  if (family == Family::hipcc) words.insert(words.end(), {"-x", "hip", "--offload-arch=" + architecture});
  const Words& more = own[static_cast<std::size_t>(family)];
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

Database::Database(fs::path path) : path_(std::move(path)) {
  std::error_code ignored;
  if (fs::is_directory(path_, ignored)) path_ /= "compile_commands.json";
  const std::string text = read_text(path_, most_database_bytes);
  const std::string refusal = path_.string() + " is not a compilation database: ";
  try {
    const nlohmann::json list = nlohmann::json::parse(text);
    if (!list.is_array()) throw UsageError(refusal + "it holds no list");
    for (const nlohmann::json& entry : list) {
      const fs::path folder = fs::absolute(path_).parent_path() / entry.at("directory").get<std::string>();
      entries_.push_back({folder, resolved(folder / entry.at("file").get<std::string>()),
                          entry.contains("arguments") ? entry.at("arguments").get<Words>()
                                                      : split_command(entry.at("command").get<std::string>())});
    }
  } catch (const nlohmann::json::exception& error) {
    const std::string cause = error.what();
    throw UsageError(refusal + cause.substr(cause.find("] ") + 2, 200));
  }
}

std::optional<fs::path> Database::find_for(const fs::path& file) {
  std::vector<fs::path> folders{resolved(file).parent_path()};
  while (folders.back().has_relative_path()) folders.push_back(folders.back().parent_path());
  folders.push_back(fs::current_path());
  for (const fs::path& folder : folders) {
    for (const char* name : {"compile_commands.json", "build/compile_commands.json"}) {
      std::error_code ignored;
      if (fs::is_regular_file(folder / name, ignored)) return folder / name;
    }
  }
  return std::nullopt;
}

std::string Database::add_flags(const fs::path& file, Flags& flags) const {
  if (entries_.empty()) return "";
  const fs::path wanted = resolved(file);
  const auto nearness = [&](const Entry& entry) {
    const auto parting = std::mismatch(wanted.begin(), wanted.end(), entry.file.begin(), entry.file.end()).first;
    return std::pair(std::distance(wanted.begin(), parting), entry.file.extension() == ".cu");
  };
  const Entry& entry = *std::ranges::max_element(entries_, {}, nearness);
  Dealer(entry.arguments, entry.folder, flags).deal(false);
  return path_.string() + (entry.file == wanted ? "" : ", those of " + entry.file.string());
}

}  // namespace halfcheck::verify::portability
