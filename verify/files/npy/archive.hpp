#pragma once

#include <cstddef>
#include <istream>
#include <optional>
#include <string>
#include <vector>

#include "verify/tensor/tensor.hpp"

// Files of many arrays. Only the index and the array that is asked for are read. All of these throw NpyError.
namespace halfcheck::verify {

inline constexpr std::size_t most_index_bytes = std::size_t{16} << 20;

/// The position of `key`, or of the only one. No two of `keys` may be the same.
std::size_t choose_key(const std::vector<std::string>& keys, const std::optional<std::string>& key);

Tensor read_npz(std::istream& file, std::size_t size, const std::optional<std::string>& key);

Tensor read_safetensors(std::istream& file, std::size_t size, const std::optional<std::string>& key);

/// In quotes, printable, and cut short if it is long.
std::string quoted_key(const std::string& key);

}  // namespace halfcheck::verify
