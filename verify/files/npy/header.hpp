#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "verify/numbers/type.hpp"

namespace halfcheck::verify {

/// A file that is no usable array. The message is one line, and names the cause.
struct NpyError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct NpyHeader {
  Type type{};
  bool swapped = false;  ///< The file's byte order is not this machine's.
  bool fortran_order = false;
  std::vector<std::size_t> shape{};
  std::size_t count = 0;  ///< The product of the shape. Its size in bytes does not overflow.
};

/// The product of the shape. Throws NpyError if no file could hold it.
std::size_t count_of(const NpyHeader& header);

/// Reads the Python dictionary that describes an array. Throws NpyError.
NpyHeader parse_npy_header(std::string_view text);

/// Such as "<f2". A format that NumPy lacks gets the unsigned type of its width.
std::string npy_descr(Type type);

}  // namespace halfcheck::verify
