#pragma once

#include <cfenv>
#include <optional>
#include <string>

#include "verify/engine/run_context.hpp"
#include "verify/engine/subject.hpp"

namespace halfcheck::cli {

/// A shared library of the user's. It stays loaded.
class Library {
 public:
  /// Two builds of one library have dependencies and inline variables of the same names, and in one namespace the
  /// second would use the first's. `apart` gives it a namespace of its own. Throws std::invalid_argument.
  Library(const std::string& path, bool apart, const verify::RunContext& context);

  /// Null if there is none.
  void* find(const std::string& symbol) const;

  /// Whether loading it changed the floating-point mode, as linking with -ffast-math can.
  bool sets_mode() const { return mode_.has_value(); }
  /// `subject`, run in that mode, as a program that links the library would run it.
  verify::Subject in_its_mode(verify::Subject subject) const;

  /// The name of a dependency of this one for which the main namespace has another file.
  std::optional<std::string> clashing_dependency() const;

 private:
  void* handle_;
  std::optional<std::fenv_t> mode_;
};

}  // namespace halfcheck::cli
