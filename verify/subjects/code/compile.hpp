#pragma once

#include <cstdint>
#include <filesystem>
#include <stdexcept>
#include <string>

#include "verify/numbers/signature.hpp"
#include "verify/run/device/device.hpp"
#include "verify/subjects/code/own_code.hpp"
#include "verify/system/files.hpp"
#include "verify/system/program.hpp"

namespace halfcheck::verify {

/// Its text is all that the compiler printed.
struct CompileError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Compiled {
  std::filesystem::path file;  ///< A shared library or a cubin.
  std::string compiler;
  std::string flags;
  std::uint64_t hash;  ///< Of the source and of every header that it read.
};

/// Compiles the expression of `source`: for `gpu` with nvcc, or without one with the host's compiler.
Compiled compile_expression(const Source& source, const OwnCode& code, const Signature& signature, const Device* gpu,
                            const ScratchFolder& folder, const ProgramLimits& limits);

}  // namespace halfcheck::verify
