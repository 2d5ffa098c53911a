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
#include <fmt/ranges.h>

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
  Tensor tensor(header.type, header.count);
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

/// Moves a box of elements from Fortran to C order. Halving its longest side keeps both ends in cache.
class Reorderer {
 public:
  Reorderer(const Tensor& from, Tensor& to, const std::vector<std::size_t>& shape) : from_(&from), to_(&to) {
    std::size_t fortran_stride = 1;
    for (const std::size_t extent : shape) {
      if (extent > 1) axes_.push_back({extent, fortran_stride, from.size() / fortran_stride / extent});
      fortran_stride *= extent;
    }
  }

  void move_box(std::size_t from, std::size_t to, std::size_t count) {
    if (count <= cached_elements) return move_lines(0, from, to);
    Axis& axis = *std::ranges::max_element(axes_, {}, &Axis::extent);
    const std::size_t whole = axis.extent;
    const std::size_t half = axis.extent = whole / 2;
    move_box(from, to, count / whole * half);
    axis.extent = whole - half;
    move_box(from + half * axis.from_stride, to + half * axis.to_stride, count / whole * (whole - half));
    axis.extent = whole;
  }

 private:
  static constexpr std::size_t cached_elements = 1 << 14;
  struct Axis {
    std::size_t extent;
    std::size_t from_stride;
    std::size_t to_stride;
  };

  void move_lines(std::size_t depth, std::size_t from, std::size_t to) {
    const Axis axis = axes_[depth];
    for (std::size_t i = 0; i < axis.extent; ++i, from += axis.from_stride, to += axis.to_stride) {
      if (depth + 1 == axes_.size()) {
        to_->set_bits(to, from_->bits(from));
      } else {
        move_lines(depth + 1, from, to);
      }
    }
  }

  const Tensor* from_;
  Tensor* to_;
  std::vector<Axis> axes_;
};

NpyArray read_file(const std::string& path) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) throw NpyError("it is a directory");
  std::ifstream file(path, std::ios::binary);
  if (!file) throw NpyError("it cannot be opened: " + std::generic_category().message(errno));
  return read_npy(file);
}

}  // namespace

std::string shape_text(const std::vector<std::size_t>& shape) {
  return fmt::format("({}{})", fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
}

NpyArray read_npy(std::istream& stream) {
  const NpyHeader header = read_header(stream);
  Tensor tensor = read_data(stream, header);
  if (header.swapped) swap_bytes(tensor);
  if (!header.fortran_order || header.count <= 1) return {std::move(tensor), header.shape};
  Tensor ordered(header.type, header.count);
  Reorderer(tensor, ordered, header.shape).move_box(0, 0, header.count);
  return {std::move(ordered), header.shape};
}

NpyArray read_npy(const std::string& path) {
  try {
    return read_file(path);
  } catch (const NpyError& error) {
    throw NpyError(path + ": " + error.what());
  } catch (const std::bad_alloc&) {
    throw NpyError(path + ": it does not fit in memory; judge it in parts");
  }
}

}  // namespace halfcheck::verify
