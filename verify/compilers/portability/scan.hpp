#pragma once

#include <string>
#include <vector>

#include "verify/compilers/portability/tokens.hpp"

namespace halfcheck::verify::portability {

struct Finding {
  int line = 0;
  std::string problem{};
  std::string remedy{};
};

/// The faults that a compiler may let through: private CUDA API, the limits of a half, and literals too large for one.
std::vector<Finding> scan(const std::vector<Token>& tokens);

}  // namespace halfcheck::verify::portability
