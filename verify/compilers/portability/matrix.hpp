#pragma once

#include <string>
#include <vector>

#include "verify/compilers/portability/compilers.hpp"
#include "verify/compilers/portability/diagnostics.hpp"

namespace halfcheck::verify::portability {

struct SourceFile {
  std::string path{};
  Flags flags{};
  bool mentions_hip = false;
  bool mentions_cuda = false;
};

/// From the mildest to the gravest.
enum class Outcome : char { ok, not_applicable, skipped, timed_out, failed, crashed };

struct Cell {
  std::size_t file = 0;
  std::size_t compiler = 0;
  bool has_macros = false;  ///< With `__CUDA_NO_HALF_*` and HIP's equivalents defined.
  std::vector<std::string> architectures{};
  Outcome outcome = Outcome::skipped;
  std::string reason{};  ///< Why it has no verdict.
  std::vector<Diagnostic> errors{};
};

/// The cells by file, then compiler, then without and with the macros. Throws UsageError if a flag is refused,
/// and ProgramStopped.
std::vector<Cell> compile_matrix(const std::vector<SourceFile>& files, const std::vector<Compiler>& compilers,
                                 int threads, const ProgramLimits& limits);

}  // namespace halfcheck::verify::portability
