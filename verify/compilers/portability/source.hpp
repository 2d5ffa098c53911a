#pragma once

#include <string>
#include <vector>

#include "verify/compilers/portability/matrix.hpp"
#include "verify/compilers/portability/tokens.hpp"

namespace halfcheck::verify::portability {

/// Throws UsageError if the file is not source code.
std::vector<Token> read_source(const std::string& path);

SourceFile source_file(const std::string& path, const std::vector<Token>& tokens);

}  // namespace halfcheck::verify::portability
