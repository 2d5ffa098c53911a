#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "verify/numbers/contract.hpp"
#include "verify/numbers/type.hpp"
#include "verify/report/report.hpp"

// How a tensor core adds up products. docs/tensor-cores.md has the steps and their sources.
namespace halfcheck::verify::mma {

inline constexpr std::size_t most_products = 32;

struct Instruction {
  std::string_view name;
  Type operand;
  Type accumulator = F32::type;
  int unread_bits = 0;  ///< The last ones of an operand.

  /// The products of one result: 32 bytes of each operand.
  constexpr std::size_t depth() const { return 32 / operand.bytes(); }
  constexpr Format as_read() const {
    Format format = operand.format;
    format.fraction_bits -= unread_bits;
    return format;
  }
};

inline constexpr std::array instructions{
    Instruction{"f16_mma", F16::type},
    Instruction{"bf16_mma", BF16::type},
    Instruction{"f16_mma_f16", F16::type, F16::type},
    Instruction{"tf32_mma", F32::type, F32::type, 13},
    Instruction{"e4m3_mma", E4M3::type},
    Instruction{"e5m2_mma", E5M2::type},
};

/// Signed zeros differ, and NaNs do not.
constexpr bool is_same(const Instruction& instruction, std::uint64_t got, std::uint64_t want) {
  const Format format = instruction.accumulator.format;
  return got == want || (format.is_nan(got) && format.is_nan(want));
}

/// The bits of a · b + c.
struct DotProduct {
  std::array<std::uint64_t, most_products> a{};
  std::array<std::uint64_t, most_products> b{};
  std::uint64_t c = 0;
};

struct Model {
  std::size_t block = 16;              ///< The products that meet in one sum. Its result is the next block's `c`.
  std::optional<int> fraction_bits{};  ///< Those that a term keeps below the block's exponent. Nothing keeps all.
  int least_exponent = -133;           ///< Of a block.
  Rounding sum = Rounding::toward_zero;
  // No architecture differs in these, but simulators do.
  Rounding terms = Rounding::toward_zero;
  bool normalises = false;
  bool flushes = false;
  int cleared_bits = 0;  ///< The last ones of a result, which is rounded to the rest.
};

struct Architecture {
  std::string_view name;
  Model model;         ///< In a row, that of 16-bit operands and a float accumulator.
  int capability = 0;  ///< The first that has it.
  bool has_only_half = false;
  bool was_measured = false;  ///< If not, the model is from publications.
};

/// The first is the default.
inline constexpr std::array architectures{
    Architecture{.name = "hopper", .model = {16, 25}, .capability = 90, .was_measured = true},
    Architecture{.name = "volta", .model = {4, 23, -131}, .capability = 70, .has_only_half = true},
    Architecture{.name = "ampere", .model = {8, 24, -132}, .capability = 80},
    Architecture{.name = "ada", .model = {8, 24, -132}, .capability = 89},
    Architecture{.name = "blackwell", .model = {16, 25}, .capability = 100},
};

constexpr std::string_view name_of(const Architecture& architecture) { return architecture.name; }

constexpr bool has(const Architecture& architecture, const Instruction& instruction) {
  if (instruction.operand.is_small_float()) return architecture.capability == 90;
  return !architecture.has_only_half || instruction.operand == F16::type;
}

/// Null if there is none.
const Instruction* find_instruction(std::string_view name);

/// A row, with the model that it has for `instruction`.
Architecture adapted(Architecture row, const Instruction& instruction);

/// The default, without a name. Throws UsageError.
Architecture architecture_for(const Instruction& instruction, const std::optional<std::string>& name);

/// Fills in the contract and its source.
void describe(const Architecture& architecture, Result& result);

/// "blocks of 16 products, terms cut to 25 fraction bits, sums rounded toward-zero"
std::string describe(const Model& model);

}  // namespace halfcheck::verify::mma
