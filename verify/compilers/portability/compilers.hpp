#pragma once

#include <string>
#include <vector>

#include "verify/compilers/portability/flags.hpp"
#include "verify/system/program.hpp"

namespace halfcheck::verify::portability {

struct Compiler {
  Family family = Family::nvcc;
  std::vector<std::string> command{};        ///< Empty if it is absent.
  std::vector<std::string> architectures{};  ///< Those to build for where no flag names any.
  std::string absence{};
};

Compiler find_compiler(Family family, const ProgramLimits& limits);

}  // namespace halfcheck::verify::portability
