#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "verify/compilers/toolchain/kernel.hpp"

namespace halfcheck::verify::toolchain {

/// The outputs of a kernel under each legal way to fuse it. The first column is with nothing fused.
std::vector<Column> legal_results(const Kernel& kernel);

/// What a kernel left in its outputs, once over each of the two fills.
struct Observed {
  std::array<Column, 2> runs{};
  bool overran = false;
};

struct WrongOutput {
  std::size_t index = 0;
  std::uint16_t got = 0;
  Column legal{};
};

struct Outcome {
  enum class Kind : std::uint8_t { not_run, right, wrong, not_built, faulted };

  Kind kind = Kind::not_run;
  std::string message{};  ///< The compiler's or the driver's words, or why it did not run.
  std::uint64_t cases = 0;
  std::uint64_t mismatches = 0;
  std::uint64_t unwritten = 0;  ///< Among the mismatches.
  std::uint64_t digest = 0;
  std::vector<WrongOutput> samples{};  ///< The first wrong output, and others spread evenly over the rest.

  bool is_finding() const { return kind != Kind::right && kind != Kind::not_run; }
};

/// Each output is judged by itself, since a compiler may fuse one copy of an unrolled body and not the next.
Outcome judge(const Kernel& kernel, const Observed& observed);

}  // namespace halfcheck::verify::toolchain
