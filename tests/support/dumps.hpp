#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include <boost/core/noncopyable.hpp>
#include "verify/files/npy/npy.hpp"

// Files for the tests of `judge`.
namespace halfcheck::tests {

/// The bytes of a version 1 file, whatever its header says.
inline std::string npy_bytes(const std::string& header, const std::string& data) {
  return std::string("\x93NUMPY\x01") + '\0' + static_cast<char>(header.size() % 256) +
         static_cast<char>(header.size() / 256) + header + data;
}

inline std::string npy_bytes(const verify::Tensor& tensor, const std::vector<std::size_t>& shape) {
  const verify::Type type = tensor.type();
  const std::string code =
      (type.is_floating() ? "f" : (type.is_signed_integer() ? "i" : "u")) + std::to_string(type.bytes());
  return npy_bytes("{'descr': '=" + code + "', 'fortran_order': False, 'shape': " + verify::shape_text(shape) + "}\n",
                   {reinterpret_cast<const char*>(tensor.data()), tensor.size_in_bytes()});
}

inline std::string contents_of(const std::filesystem::path& path) {
  std::ostringstream bytes;
  if (!(bytes << std::ifstream(path, std::ios::binary).rdbuf()))
    throw std::runtime_error("cannot read " + path.string());
  return bytes.str();
}

/// A new folder, which goes with all that is in it.
class DumpFolder : boost::noncopyable {
 public:
  DumpFolder() : path_(std::filesystem::temp_directory_path() / "halfcheck-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot make " + path_);
  }
  ~DumpFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::string& path() const { return path_; }

  /// Returns the file's path.
  std::string write(const std::string& name, const std::string& bytes) const {
    std::ofstream(path_ + "/" + name, std::ios::binary) << bytes;
    return path_ + "/" + name;
  }

 private:
  std::string path_;
};

}  // namespace halfcheck::tests
