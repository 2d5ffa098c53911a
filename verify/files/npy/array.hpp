#pragma once

#include <cstddef>
#include <istream>
#include <optional>
#include <string>
#include <string_view>

#include "verify/files/npy/header.hpp"
#include "verify/tensor/tensor.hpp"

// The parts of one array, alone in its file or within an archive. All of these throw NpyError.
namespace halfcheck::verify {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

/// The next `bytes`, or fewer at the end. Memory grows with what arrives, and not with what the header claims.
std::string read_up_to(std::istream& stream, std::size_t bytes);

std::string read_part(std::istream& stream, std::size_t bytes, std::string_view what);

/// A pipe cannot tell.
std::optional<std::size_t> bytes_left(std::istream& stream);

std::size_t little_endian(std::string_view bytes);

void require_within(std::size_t bytes, std::size_t most_bytes, std::string_view what);

/// What follows the magic string.
NpyHeader read_header(std::istream& stream);

/// `left` is how many bytes there really are, if that is known.
Tensor read_data(std::istream& stream, const NpyHeader& header, std::optional<std::size_t> left);

}  // namespace halfcheck::verify
