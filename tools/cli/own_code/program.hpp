#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace halfcheck::cli {

struct Finished {
  bool succeeded = false;
  std::string output{};  ///< Standard output and error together; or why it could not start.
};

/// Runs a program from the PATH, with no shell in between.
Finished run_program(const std::vector<std::string>& arguments);

/// The first of $CUDACXX, the PATH, $CUDA_HOME, $CUDA_PATH and /usr/local/cuda that has nvcc.
std::optional<std::filesystem::path> find_nvcc();

/// $CXX, or else c++.
std::string host_compiler();

}  // namespace halfcheck::cli
