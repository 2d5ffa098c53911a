#pragma once

#include <string>

#include "verify/mma/model.hpp"
#include "verify/run/check.hpp"

namespace halfcheck::verify::mma {

/// Judges a file of dot products as it is read. `path` may be "-". Running the check throws UsageError for a bad file.
Check check_of_vectors(const Instruction& instruction, const Architecture& architecture, const std::string& path);

}  // namespace halfcheck::verify::mma
