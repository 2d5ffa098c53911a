#pragma once

#include <cfenv>
#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string>

#include "verify/run/run_context.hpp"
#include "verify/scalar/subject/subject.hpp"
#include "verify/subjects/code/linkage.hpp"

namespace halfcheck::verify {

struct NoExecError : std::invalid_argument {
  using std::invalid_argument::invalid_argument;
};

/// A shared library of the user's. Its calls bind to itself and its own dependencies first, as in a program that links
/// it. It stays loaded.
class Library {
 public:
  /// One namespace holds one dependency, and one inline variable, of each name. `apart` gives it a namespace of its
  /// own. Throws std::invalid_argument.
  Library(const std::filesystem::path& path, bool apart, const RunContext& context);

  /// Null if there is none. Throws std::invalid_argument if only a dependency defines it.
  void* find(const std::string& symbol) const;
  /// The file that a library which is not apart takes `symbol` from, if it leaves that undefined.
  static std::filesystem::path provider_of(const std::string& symbol);

  bool is_apart() const { return is_apart_; }
  /// All in its namespace, with what it has loaded since.
  SharedObjects neighbours() const { return loaded_objects(handle_); }

  /// Whether loading it changed the floating-point mode, as linking with -ffast-math can.
  bool sets_mode() const { return mode_.has_value(); }
  /// `subject`, run in that mode, as a program that links the library would run it.
  Subject in_its_mode(Subject subject) const;

 private:
  std::filesystem::path file_;
  bool is_apart_;
  void* handle_ = nullptr;
  std::optional<std::fenv_t> mode_;
};

}  // namespace halfcheck::verify
