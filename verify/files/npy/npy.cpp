#include "verify/files/npy/npy.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <new>
#include <optional>
#include <string_view>
#include <system_error>
#include <utility>

#include <fmt/format.h>
#include <numeric>

namespace halfcheck::verify {
namespace {

constexpr std::string_view magic = "\x93NUMPY";

constexpr std::size_t most_header_bytes = std::size_t{1} << 20;

/// The next `bytes`, or fewer at the end. Memory grows with what arrives, and not with what the header claims.
std::string read_up_to(std::istream& stream, std::size_t bytes) {
  std::string text;
  for (std::array<char, 65536> block{}; stream && text.size() < bytes;) {
    const auto wanted = static_cast<std::streamsize>(std::min(block.size(), bytes - text.size()));
    text.append(block.data(), stream.read(block.data(), wanted).gcount());
  }
  return text;
}

std::string read_part(std::istream& stream, std::size_t bytes, std::string_view what) {
  std::string text = read_up_to(stream, bytes);
  if (text.size() == bytes) return text;
  throw NpyError(fmt::format("it is truncated: its {} takes {} bytes, and {} are left", what, bytes, text.size()));
}

/// A pipe cannot tell.
std::optional<std::size_t> bytes_left(std::istream& stream) {
  const std::streamoff here = stream.tellg();
  if (here < 0) return std::nullopt;
  const std::streamoff end = stream.seekg(0, std::ios::end).tellg();
  if (end < here || !stream.seekg(here)) throw NpyError("it cannot be read");
  return end - here;
}

void require_magic(std::string_view start) {
  if (start == magic) return;
  if (start.empty()) throw NpyError("it is empty");
  if (magic.starts_with(start)) throw NpyError("it is truncated within its magic string");
  if (start.starts_with("PK")) {
    throw NpyError("it is a zip archive, as numpy.savez and torch.save write; save one array with numpy.save");
  }
  throw NpyError("it is not a .npy file: it does not begin with NumPy's magic string");
}

NpyHeader read_header(std::istream& stream) {
  require_magic(read_up_to(stream, magic.size()));
  const std::string version = read_part(stream, 2, "version");
  const int major = static_cast<unsigned char>(version[0]);
  const int minor = static_cast<unsigned char>(version[1]);
  if (major < 1 || major > 3 || minor != 0) {
    throw NpyError(fmt::format("its format version is {}.{}, not 1.0, 2.0 or 3.0", major, minor));
  }
  std::size_t length = 0;
  int shift = 0;
  for (const char byte : read_part(stream, major == 1 ? 2 : 4, "header length")) {
    length |= std::size_t{static_cast<unsigned char>(byte)} << std::exchange(shift, shift + 8);
  }
  if (length > most_header_bytes)
    throw NpyError(fmt::format("its header takes {} bytes, and the limit is {} MiB", length, most_header_bytes >> 20));
  return parse_npy_header(read_part(stream, length, "header"));
}

Tensor read_data(std::istream& stream, const NpyHeader& header) {
  const std::size_t bytes = header.count * header.type.bytes();
  const auto require_length = [&](std::size_t held, std::string_view more) {
    if (held == bytes) return;
    throw NpyError(fmt::format("{}: shape {} takes {} bytes of data, and it holds {}{}",
                               held < bytes ? "it is truncated" : "it holds more than one array's data",
                               shape_text(header.shape), bytes, held, held < bytes ? "" : more));
  };
  const std::optional<std::size_t> left = bytes_left(stream);
  if (left) require_length(*left, "");
  if (header.count > most_npy_elements) {
    throw NpyError(fmt::format("its shape {} is past the limit of 2^31 - 1 elements; judge it in parts",
                               shape_text(header.shape)));
  }
  const std::string piped = left ? "" : read_up_to(stream, bytes + 1);
  if (!left) require_length(piped.size(), " or more");
  TensorSpec spec(header.type, header.shape);
  if (header.fortran_order)
    std::exclusive_scan(spec.shape.begin(), spec.shape.end(), spec.strides.begin(), std::size_t{1}, std::multiplies());
  Tensor tensor(spec);
  auto* const data = reinterpret_cast<char*>(tensor.data());
  std::ranges::copy(piped, data);
  if (left && !stream.read(data, static_cast<std::streamsize>(bytes))) throw NpyError("it cannot be read to its end");
  return tensor;
}

void swap_bytes(Tensor& tensor) {
  with_word(tensor.type(), [&](auto word) {
    std::byte* end = tensor.data() + tensor.size_in_bytes();
    for (std::byte* at = tensor.data(); at != end; at += sizeof word) std::reverse(at, at + sizeof word);
  });
}

Tensor read_file(const std::string& path) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) throw NpyError("it is a directory");
  std::ifstream file(path, std::ios::binary);
  if (!file) throw NpyError("it cannot be opened: " + std::generic_category().message(errno));
  return read_npy(file);
}

}  // namespace

Tensor read_npy(std::istream& stream) {
  const NpyHeader header = read_header(stream);
  Tensor tensor = read_data(stream, header);
  if (header.swapped) swap_bytes(tensor);
  return in_c_order(std::move(tensor));
}

Tensor read_npy(const std::string& path) {
  try {
    return read_file(path);
  } catch (const NpyError& error) {
    throw NpyError(path + ": " + error.what());
  } catch (const std::bad_alloc&) {
    throw NpyError(path + ": it does not fit in memory; judge it in parts");
  }
}

}  // namespace halfcheck::verify
