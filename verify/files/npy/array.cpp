#include "verify/files/npy/array.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include <fmt/format.h>
#include <boost/endian/conversion.hpp>

namespace halfcheck::verify {
namespace {

constexpr std::size_t most_elements = (std::size_t{1} << 31) - 1;
constexpr std::size_t most_header_bytes = std::size_t{1} << 20;

void swap_bytes(Tensor& tensor) {
  with_word(tensor.type(), [&](auto word) {
    std::byte* end = tensor.data() + tensor.size_in_bytes();
    for (std::byte* at = tensor.data(); at != end; at += sizeof word) std::reverse(at, at + sizeof word);
  });
}

}  // namespace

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

std::optional<std::size_t> bytes_left(std::istream& stream) {
  const std::streamoff here = stream.tellg();
  if (here < 0) return std::nullopt;
  const std::streamoff end = stream.seekg(0, std::ios::end).tellg();
  if (end < here || !stream.seekg(here)) throw NpyError("it cannot be read");
  return end - here;
}

std::size_t little_endian(std::string_view bytes) {
  std::array<unsigned char, 8> word{};
  std::ranges::copy(bytes.substr(0, word.size()), word.begin());
  return boost::endian::load_little_u64(word.data());
}

void require_within(std::size_t bytes, std::size_t most_bytes, std::string_view what) {
  if (bytes <= most_bytes) return;
  throw NpyError(fmt::format("its {} takes {} bytes, and the limit is {} MiB", what, bytes, most_bytes >> 20));
}

NpyHeader read_header(std::istream& stream) {
  const std::string version = read_part(stream, 2, "version");
  const int major = static_cast<unsigned char>(version[0]);
  const int minor = static_cast<unsigned char>(version[1]);
  if (major < 1 || major > 3 || minor != 0) {
    throw NpyError(fmt::format("its format version is {}.{}, not 1.0, 2.0 or 3.0", major, minor));
  }
  const std::size_t length = little_endian(read_part(stream, major == 1 ? 2 : 4, "header length"));
  require_within(length, most_header_bytes, "header");
  return parse_npy_header(read_part(stream, length, "header"));
}

Tensor read_data(std::istream& stream, const NpyHeader& header, std::optional<std::size_t> left) {
  const std::size_t bytes = header.count * header.type.bytes();
  const auto require_length = [&](std::size_t held, std::string_view more) {
    if (held == bytes) return;
    throw NpyError(fmt::format("{}: shape {} takes {} bytes of data, and it holds {}{}",
                               held < bytes ? "it is truncated" : "it holds more than one array's data",
                               shape_text(header.shape), bytes, held, held < bytes ? "" : more));
  };
  if (left) require_length(*left, "");
  if (header.count > most_elements) {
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
  if (header.swapped) swap_bytes(tensor);
  return in_c_order(std::move(tensor));
}

}  // namespace halfcheck::verify
