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

/// The first `name` on the PATH, or else in `last_resorts`. Relative folders are passed over.
std::optional<std::string> find_program(const std::string& name,
                                        const std::vector<std::filesystem::path>& last_resorts = {});

/// The first of $CUDACXX, the PATH, $CUDA_HOME, $CUDA_PATH and /usr/local/cuda that has nvcc.
std::optional<std::filesystem::path> find_nvcc();

/// $CXX, or else c++.
std::string host_compiler();

}  // namespace halfcheck::cli
