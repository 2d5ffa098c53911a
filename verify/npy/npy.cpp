#include "verify/npy/npy.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string_view>
#include <system_error>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace halfcheck::verify {
namespace {

constexpr std::string_view magic = "\x93NUMPY";

/// A stream of known length, so that each claim of the header is checked before it is acted on.
class Source {
 public:
  explicit Source(std::istream& stream) : stream_(&stream) {
    const std::streamoff size = stream.seekg(0, std::ios::end).tellg();
    if (size < 0 || !stream.seekg(0)) throw NpyError("it cannot be read");
    left_ = static_cast<std::size_t>(size);
  }

  std::size_t left() const { return left_; }

  void read(void* destination, std::size_t bytes) {
    if (bytes != 0 && !stream_->read(static_cast<char*>(destination), static_cast<std::streamsize>(bytes))) {
      throw NpyError("it cannot be read to its end");
    }
    left_ -= bytes;
  }

  std::string text(std::size_t bytes, std::string_view what) {
    if (bytes > left_) {
      throw NpyError(fmt::format("it is truncated: its {} takes {} bytes, and {} are left", what, bytes, left_));
    }
    std::string text(bytes, '\0');
    read(text.data(), bytes);
    return text;
  }

 private:
  std::istream* stream_;
  std::size_t left_ = 0;
};

void require_magic(std::string_view start) {
  if (start == magic) return;
  if (start.empty()) throw NpyError("it is empty");
  if (magic.starts_with(start)) throw NpyError("it is truncated within its magic string");
  if (start.starts_with("PK")) {
    throw NpyError("it is a zip archive, as numpy.savez and torch.save write; save one array with numpy.save");
  }
  throw NpyError("it is not a .npy file: it does not begin with NumPy's magic string");
}

NpyHeader read_header(Source& source) {
  require_magic(source.text(std::min(magic.size(), source.left()), "magic string"));
  const std::string version = source.text(2, "version");
  const int major = static_cast<unsigned char>(version[0]);
  const int minor = static_cast<unsigned char>(version[1]);
  if (major < 1 || major > 3 || minor != 0) {
    throw NpyError(fmt::format("its format version is {}.{}, not 1.0, 2.0 or 3.0", major, minor));
  }
  std::size_t length = 0;
  int shift = 0;
  for (const char byte : source.text(major == 1 ? 2 : 4, "header length")) {
    length |= std::size_t{static_cast<unsigned char>(byte)} << std::exchange(shift, shift + 8);
  }
  return parse_npy_header(source.text(length, "header"));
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
  const std::filesystem::file_status status = std::filesystem::status(path, ignored);
  if (is_directory(status)) throw NpyError("it is a directory");
  std::ifstream file(path, std::ios::binary);
  if (!file) throw NpyError("it cannot be opened: " + std::generic_category().message(errno));
  if (is_regular_file(status)) return read_npy(file);

  // A pipe tells its length only by ending, which a device such as /dev/zero never does.
  std::string start(magic.size(), '\0');
  start.resize(static_cast<std::size_t>(file.read(start.data(), static_cast<std::streamsize>(start.size())).gcount()));
  require_magic(start);
  std::stringstream whole;
  whole << start << file.rdbuf();
  whole.clear();
  return read_npy(whole);
}

}  // namespace

std::string shape_text(const std::vector<std::size_t>& shape) {
  return fmt::format("({}{})", fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
}

NpyArray read_npy(std::istream& stream) {
  Source source(stream);
  const NpyHeader header = read_header(source);
  const std::size_t bytes = header.count * header.type.bytes();
  if (bytes != source.left()) {
    throw NpyError(fmt::format("{}: shape {} takes {} bytes of data, and it holds {}",
                               bytes > source.left() ? "it is truncated" : "it holds more than one array's data",
                               shape_text(header.shape), bytes, source.left()));
  }
  Tensor tensor(header.type, header.count);
  source.read(tensor.data(), bytes);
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
  }
}

}  // namespace halfcheck::verify
