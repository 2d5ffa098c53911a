#include "verify/files/npy/npy.hpp"

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <new>
#include <string_view>
#include <system_error>

#include <fmt/format.h>

#include "verify/files/npy/archive.hpp"
#include "verify/files/npy/array.hpp"

namespace halfcheck::verify {
namespace {

constexpr std::string_view lfs_pointer = "version https://git-lfs";

[[noreturn]] void refuse(std::string_view start) {
  if (start.empty()) throw NpyError("it is empty");
  if (npy_magic.starts_with(start)) throw NpyError("it is truncated within its magic string");
  if (start == lfs_pointer) throw NpyError("it is a Git LFS pointer; fetch the file itself with git lfs pull");
  if (start >= "\x80\x02" && start < "\x80\x06") {
    throw NpyError(
        "it is a pickle, which is never loaded; save with numpy.save or safetensors.torch.save_file instead");
  }
  throw NpyError("it is not a .npy, .npz or safetensors file");
}

Tensor read_archive(std::istream& stream, std::string_view start, const std::optional<std::string>& key) {
  // A safetensors file begins with a length, which may look like the start of a zip archive or a pickle.
  const bool is_safetensors = start.size() > 8 && start[7] == '\0' && start[8] == '{';
  if (!is_safetensors && !start.starts_with("PK\3\4") && !start.starts_with("PK\5\6")) refuse(start);
  stream.clear();
  const std::optional<std::size_t> size = bytes_left(stream.seekg(0));
  if (!size) throw NpyError("it is an archive, which cannot be read from a pipe; save it to a file first");
  return is_safetensors ? read_safetensors(stream, *size, key) : read_npz(stream, *size, key);
}

Tensor read_file(const std::string& path, const std::optional<std::string>& key) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) throw NpyError("it is a directory");
  std::ifstream file(path, std::ios::binary);
  if (!file) throw NpyError("it cannot be opened: " + std::generic_category().message(errno));
  return read_tensor(file, key);
}

Tensor read_named(const std::string& name) {
  std::error_code ignored;
  if (std::filesystem::exists(name, ignored)) return read_file(name, std::nullopt);
  for (std::size_t colon = name.rfind(':'); colon != std::string::npos && colon != 0;
       colon = name.rfind(':', colon - 1)) {
    const std::string path = name.substr(0, colon);
    if (std::filesystem::exists(path, ignored)) return read_file(path, name.substr(colon + 1));
  }
  return read_file(name, std::nullopt);
}

}  // namespace

Tensor read_tensor(std::istream& stream, const std::optional<std::string>& key) {
  const std::string start = read_up_to(stream, npy_magic.size());
  if (start != npy_magic)
    return read_archive(stream, start + read_up_to(stream, lfs_pointer.size() - start.size()), key);
  if (key) throw NpyError("it is a .npy file, which holds one array and has no keys");
  const NpyHeader header = read_header(stream);
  return read_data(stream, header, bytes_left(stream));
}

Tensor read_tensor(const std::string& name) {
  try {
    return read_named(name);
  } catch (const NpyError& error) {
    throw NpyError(name + ": " + error.what());
  } catch (const std::bad_alloc&) {
    throw NpyError(name + ": it does not fit in memory; judge it in parts");
  }
}

std::string npy_text(const Tensor& tensor) {
  constexpr std::size_t alignment = 64;
  constexpr std::size_t preamble_bytes = npy_magic.size() + 4;
  std::string header = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': {}, }}", npy_descr(tensor.type()),
                                   shape_text(tensor.shape()));
  header.append(alignment - 1 - (preamble_bytes + header.size()) % alignment, ' ').push_back('\n');
  std::string text(npy_magic);
  text += {1, 0, static_cast<char>(header.size() % 256), static_cast<char>(header.size() / 256)};
  const Tensor ordered = in_c_order(tensor);
  text.append(header).append(reinterpret_cast<const char*>(ordered.data()), ordered.size_in_bytes());
  return text;
}

}  // namespace halfcheck::verify
