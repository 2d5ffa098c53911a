#pragma once

#include <string>
#include <vector>

#include "tools/cli/portability/flags.hpp"

namespace halfcheck::cli::portability {

struct Compiler {
  Family family = Family::nvcc;
  std::vector<std::string> command{};  ///< Empty if it is absent.
  std::string absence{};
};

Compiler find_compiler(Family family);

struct SourceFile {
  std::string path{};
  Flags flags{};
  bool mentions_hip = false;
  bool mentions_cuda = false;
};

struct Diagnostic {
  std::string place{};  ///< `file:line`, or empty.
  std::string message{};
  bool operator==(const Diagnostic&) const = default;
};

enum class Outcome : char { ok, failed, crashed, skipped, not_applicable };

struct Cell {
  std::size_t file = 0;
  std::size_t compiler = 0;
  bool has_macros = false;  ///< With `__CUDA_NO_HALF_*` and HIP's equivalents defined.
  Outcome outcome = Outcome::skipped;
  std::string reason{};  ///< Why it is skipped or not applicable.
  std::vector<Diagnostic> errors{};
};

/// The cells by file, then compiler, then without and with the macros. Throws UsageError if a flag is refused.
std::vector<Cell> compile_matrix(const std::vector<SourceFile>& files, const std::vector<Compiler>& compilers,
                                 int threads);

}  // namespace halfcheck::cli::portability
