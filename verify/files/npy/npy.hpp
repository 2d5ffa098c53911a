#pragma once

#include <cstddef>
#include <istream>
#include <string>
#include <vector>

#include "verify/files/npy/header.hpp"
#include "verify/tensor/tensor.hpp"

// NumPy's .npy format, versions 1 to 3. Both functions throw NpyError, and allocate no more than the file holds.
namespace halfcheck::verify {

inline constexpr std::size_t most_npy_elements = (std::size_t{1} << 31) - 1;

/// An array in C order and this machine's byte order, whatever the file's were.
struct NpyArray {
  Tensor tensor;
  std::vector<std::size_t> shape;
};

NpyArray read_npy(std::istream& stream);

/// From a file or a pipe. The error's message begins with the path.
NpyArray read_npy(const std::string& path);

/// "(2, 3)", as NumPy prints it.
std::string shape_text(const std::vector<std::size_t>& shape);

}  // namespace halfcheck::verify
