#pragma once

#include <cstddef>
#include <istream>
#include <string>

#include "verify/files/npy/header.hpp"
#include "verify/tensor/tensor.hpp"

// NumPy's .npy format, versions 1 to 3. Both functions throw NpyError, and allocate no more than the file holds.
namespace halfcheck::verify {

inline constexpr std::size_t most_npy_elements = (std::size_t{1} << 31) - 1;

/// In C order and this machine's byte order, whatever the file's were.
Tensor read_npy(std::istream& stream);

/// From a file or a pipe. The error's message begins with the path.
Tensor read_npy(const std::string& path);

}  // namespace halfcheck::verify
