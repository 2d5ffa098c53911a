#include "verify/compilers/portability/source.hpp"

#include <cctype>
#include <filesystem>

#include "verify/system/errors.hpp"
#include "verify/system/files.hpp"
#include "verify/system/wording.hpp"

namespace halfcheck::verify::portability {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_source_bytes = std::size_t{32} << 20;

/// A compiler that is told the language takes any file, and a script of comments and blank lines may well compile.
bool has_source_suffix(const fs::path& path) {
  std::string suffix = path.extension();
  for (char& letter : suffix) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  if (suffix == ".in") return has_source_suffix(path.stem());
  return is_among(suffix, {"",     ".cu",   ".cuh", ".cuinc", ".hip", ".c",   ".cc",  ".cp",  ".cpp", ".cxx",
                           ".c++", ".cppm", ".ixx", ".h",     ".hh",  ".hpp", ".hxx", ".h++", ".inc", ".incl",
                           ".inl", ".impl", ".ipp", ".tpp",   ".tcc", ".txx", ".def", ".i",   ".ii"});
}

}  // namespace

std::vector<Token> read_source(const std::string& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) throw UsageError(path + " is a folder; name the source files in it");
  // A pipe would be empty by the time that the compilers read it, and so would pass.
  if (fs::exists(path, ignored) && !fs::is_regular_file(path, ignored)) throw UsageError(path + " is not a plain file");
  std::string text = read_text(path, most_source_bytes);
  if (text.find('\0') != std::string::npos) throw UsageError(path + " is not source code: it is binary or UTF-16");
  if (!has_source_suffix(path))
    throw UsageError(path +
                     " is not C++, CUDA or HIP source, to judge by its suffix; name a .cu, .cpp, .hip or header file");
  // To a compiler, a carriage return alone also ends a line.
  for (std::size_t at = text.find('\r'); at != std::string::npos; at = text.find('\r', at + 1)) {
    if (text[at + 1] != '\n') text[at] = '\n';
  }
  return tokens_of(text);
}

SourceFile source_file(const std::string& path, const std::vector<Token>& tokens) {
  SourceFile file{.path = path};
  for (const Token& token : tokens) {
    if (token.text.starts_with("__HIP") || token.text == "hip_runtime" || token.text == "hip_fp16")
      file.mentions_hip = true;
    if (is_among(token.text, {"__CUDACC__", "__NVCC__", "cuda_fp16", "cuda_runtime"})) file.mentions_cuda = true;
  }
  return file;
}

}  // namespace halfcheck::verify::portability
