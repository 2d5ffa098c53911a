#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// One set of flags, from the command line or a compilation database, spelt for three compilers. All throw UsageError.
namespace halfcheck::verify::portability {

enum class Family : char { nvcc, clang_cuda, hipcc };
inline constexpr std::array families{Family::nvcc, Family::clang_cuda, Family::hipcc};
std::string_view name_of(Family family);

struct Flags {
  using ByFamily = std::array<std::vector<std::string>, families.size()>;

  ByFamily own{};
  ByFamily architectures{};  ///< Empty where no flag names any.
  std::string standard = "c++20";

  /// Adds the values of `--flag`. One that starts with a compiler's name and a colon is for that compiler alone. The
  /// architectures that they name replace any earlier ones.
  void add_given(const std::vector<std::string>& given);
  std::vector<std::string> spelt_for(Family family, const std::string& architecture) const;
};

/// Whether these arguments of nvcc choose a GPU.
bool names_architecture(std::string_view command);

/// A compile_commands.json.
class Database {
 public:
  /// `path` is the file or its folder.
  explicit Database(std::filesystem::path path);

  /// The first that lies beside or above `file`, or in a `build` there; or else in the working folder or its `build`.
  static std::optional<std::filesystem::path> find_for(const std::filesystem::path& file);

  /// Adds what bears on the meaning of `file`, and says where that came from. A file without an entry, such as a
  /// header, borrows the entry nearest to it.
  std::string add_flags(const std::filesystem::path& file, Flags& flags) const;

 private:
  struct Entry {
    std::filesystem::path folder;
    std::filesystem::path file;
    std::vector<std::string> arguments;
  };
  std::filesystem::path path_;
  std::vector<Entry> entries_;
};

}  // namespace halfcheck::verify::portability
