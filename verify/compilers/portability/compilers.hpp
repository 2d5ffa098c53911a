#pragma once

#include <string>
#include <vector>

#include "verify/system/program.hpp"
#include "verify/compilers/portability/flags.hpp"

namespace halfcheck::cli::portability {

struct Compiler {
  Family family = Family::nvcc;
  std::vector<std::string> command{};        ///< Empty if it is absent.
  std::vector<std::string> architectures{};  ///< Those to build for where no flag names any.
  std::string absence{};
};

Compiler find_compiler(Family family, const ProgramLimits& limits);

}  // namespace halfcheck::cli::portability
