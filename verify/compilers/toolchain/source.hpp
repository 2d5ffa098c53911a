#pragma once

#include <span>
#include <string>
#include <vector>

#include "verify/compilers/toolchain/judge.hpp"

// CUDA source. It uses intrinsics only, so it builds under the __CUDA_NO_HALF_* macros too.
namespace halfcheck::verify::toolchain {

/// Miscompiled code may read a register that it never wrote, and be right by luck. So every file has a kernel of this
/// name, which leaves its argument in the GPU's registers: a NaN before the first run, a large number before the
/// second.
inline constexpr const char* poison_kernel = "poison";
inline constexpr std::size_t poison_threads = 1024 * 256;
inline constexpr std::array<std::uint32_t, 2> poison_words{0x7fff7fff, 0x7bff7bff};

/// Such as "__hsub(__hmul(a, b), c)".
std::string expression_text(const Kernel& kernel);

/// Each kernel takes its outputs, the columns of its operands end to end, and four words of parameters.
std::string source_of(std::span<const Kernel> kernels);

/// A program that needs only nvcc, and exits with 1 while the fault is there. `remarks` open it, as comments.
std::string reproducer(const Kernel& kernel, const Outcome& outcome, const std::vector<std::string>& remarks);

}  // namespace halfcheck::verify::toolchain
