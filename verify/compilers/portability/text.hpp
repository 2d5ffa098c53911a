#pragma once

#include <string>
#include <vector>

#include "verify/compilers/portability/matrix.hpp"

namespace halfcheck::verify::portability {

std::string finding_text(const std::string& place, const std::string& problem, std::string_view remedy);

/// One compiler's errors on one file, each once.
std::string errors_text(const Cell& plain, const Cell& with_macros, std::string_view compiler, const std::string& path);

std::string matrix_text(const std::vector<Cell>& cells, const std::vector<SourceFile>& files,
                        const std::vector<Compiler>& compilers);

}  // namespace halfcheck::verify::portability
