#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "verify/run/request.hpp"
#include "verify/system/program.hpp"

namespace halfcheck::verify {

/// $CUDACXX; or else the nvcc of the PATH, $CUDA_HOME, $CUDA_PATH or /usr/local/cuda. Throws std::runtime_error rather
/// than give another than a variable names.
std::optional<std::filesystem::path> find_nvcc();

/// The folder of that toolkit's cuda_fp16.h.
std::optional<std::filesystem::path> cuda_headers(const std::filesystem::path& nvcc, const ProgramLimits& limits);

/// $CXX, or else c++.
std::string host_compiler();

/// Each variable in force that chooses a compiler or changes what it does.
std::map<std::string, std::string> compiler_variables();

/// What the request allows a compiler.
ProgramLimits compiler_limits(const RunRequest& request);

}  // namespace halfcheck::verify
