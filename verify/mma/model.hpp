#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "verify/numbers/contract.hpp"
#include "verify/numbers/type.hpp"

// How a tensor core adds up products. docs/tensor-cores.md has the steps and their sources.
namespace halfcheck::verify::mma {

/// The products of one element of `mma.sync.m16n8k16`.
inline constexpr std::size_t depth = 16;

struct Instruction {
  std::string_view name;
  Type operand;
  Type accumulator = F32::type;
};

inline constexpr std::array instructions{Instruction{"f16_mma", F16::type}, Instruction{"bf16_mma", BF16::type}};

/// The bits of a · b + c.
struct DotProduct {
  std::array<std::uint64_t, depth> a{};
  std::array<std::uint64_t, depth> b{};
  std::uint64_t c = 0;
};

struct Model {
  std::size_t block = depth;           ///< The products that meet in one sum. Its result is the next block's `c`.
  std::optional<int> fraction_bits{};  ///< Those that a term keeps below the block's exponent. Nothing keeps all.
  int least_exponent = -133;           ///< Of a block.
  Rounding sum = Rounding::toward_zero;
  // No architecture differs in these, but simulators do.
  Rounding terms = Rounding::toward_zero;
  bool normalises = false;
  bool flushes = false;
};

struct Architecture {
  std::string_view name;
  Model model;
  bool has_bfloat16 = true;
  bool was_measured = false;  ///< If not, the row is from publications.
};

/// The first is the default.
inline constexpr std::array architectures{
    Architecture{.name = "hopper", .model = {16, 25}, .was_measured = true},
    Architecture{.name = "volta", .model = {4, 23}, .has_bfloat16 = false},
    Architecture{.name = "ampere", .model = {8, 24, -132}},
    Architecture{.name = "ada", .model = {8, 24, -132}},
    Architecture{.name = "blackwell", .model = {16, 25}},
};

constexpr std::string_view name_of(const Architecture& architecture) { return architecture.name; }

constexpr bool has(const Architecture& architecture, const Instruction& instruction) {
  return architecture.has_bfloat16 || instruction.operand != BF16::type;
}

/// Null if there is none.
const Instruction* find_instruction(std::string_view name);

/// The default, without a name. Throws UsageError.
Architecture architecture_for(const Instruction& instruction, const std::optional<std::string>& name);

/// "blocks of 16 products, terms cut to 25 fraction bits, sums rounded toward-zero"
std::string describe(const Model& model);

}  // namespace halfcheck::verify::mma
