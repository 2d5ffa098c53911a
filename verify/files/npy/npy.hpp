#pragma once

#include <istream>
#include <optional>
#include <string>

#include "verify/files/npy/header.hpp"
#include "verify/tensor/tensor.hpp"

// Tensors in .npy, .npz and safetensors files, which are told apart by content. Reading throws NpyError, and its memory
// grows with what arrives, not with what a header claims.
namespace halfcheck::verify {

/// In C order and this machine's byte order, whatever the file's were. An archive of one array needs no key. NumPy's
/// V2, which is how a bfloat16 of ml_dtypes is saved, comes as uint16.
Tensor read_tensor(std::istream& stream, const std::optional<std::string>& key = {});

/// From PATH or PATH:KEY, where PATH is the longest that exists. The error's message begins with `name`.
Tensor read_tensor(const std::string& name);

/// The bytes of a version 1 .npy file. A format that NumPy lacks is written as unsigned integers.
std::string npy_text(const Tensor& tensor);

}  // namespace halfcheck::verify
