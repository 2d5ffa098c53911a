#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>
#include "verify/numbers/type.hpp"

// What a generated kernel is. Its source and its legal results are both derived from this, and share nothing else.
namespace halfcheck::verify::toolchain {

inline constexpr std::uint32_t patterns = 65536;

enum class Origin : std::uint8_t { counter, memory, parameter, literal };
/// How threads share the indices: one each, one block striding up or down, a grid striding, or 16 in a row each.
enum class Walk : std::uint8_t { flat, up, down, grid, run };
enum class Unroll : std::uint8_t { automatic, never, by_four };

struct Expression {
  std::string_view name;
  /// Prefix notation over the operands a to d. `+ - *` may be fused; `P S T` are their `_rn` forms, which may not.
  /// `F` is a fused multiply-add, `N` negation, `A` the magnitude, and `M` the maximum.
  std::string_view prefix;

  std::size_t operands() const;
};

/// At index i, the bits of a lane are `i * step + offset[lane]`. An odd step visits every pattern.
struct Operand {
  Origin origin = Origin::literal;
  std::uint16_t step = 0;
  std::array<std::uint16_t, 2> offset{};

  std::uint32_t both_lanes() const { return offset[0] | (std::uint32_t{offset[1]} << 16); }
};

using Column = std::vector<std::uint16_t>;

struct Kernel {
  Format format = binary16;
  Expression expression{};
  int number = 0;  ///< Among the kernels of its expression.
  std::uint32_t lanes = 1;
  Walk walk = Walk::flat;
  Unroll unroll = Unroll::automatic;
  std::vector<Operand> operands{};
  bool is_canary = false;  ///< It leaves one output unwritten, and gets one wrong.

  std::string name() const;
  std::size_t outputs() const { return std::size_t{patterns} * lanes; }
  std::uint32_t threads() const;
  /// The bits of one operand at every output.
  Column column(std::size_t operand) const;
  /// Its context, in phrases that can be compared between kernels.
  std::vector<std::string> traits() const;
};

/// Every expression in every context, an expression at a time. The seed picks origins and constants.
std::vector<Kernel> generate(Format format, std::uint64_t seed);

Kernel canary(Format format);

}  // namespace halfcheck::verify::toolchain
